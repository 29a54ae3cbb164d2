// What each opcode does to vectors of a working type.
#pragma once

#include "backends/cpu/kernels/math.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {

using prim::Opcode;

template <typename T>
HWY_INLINE T wrapping_product(T a, T b) {
  return static_cast<T>(static_cast<std::make_unsigned_t<T>>(a) * static_cast<std::make_unsigned_t<T>>(b));
}

/// Of 64-bit integers, which only AVX-512 multiplies.
template <typename V>
HWY_INLINE V wide_product(V a, V b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return V{_mm512_mullo_epi64(a.raw, b.raw)};
#else
  return lanewise(wrapping_product<TFromV<V>>, a, b);
#endif
}

template <typename T>
HWY_INLINE T integer_quotient(T a, T b) {
  if (b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1))) return wrapping_product(a, b);  // dividing could trap
  return a / b;
}

template <typename T>
HWY_INLINE T remainder_of(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return __builtin_fmodf(a, b);
  } else {
    return b == 0 || (std::is_signed_v<T> && b == static_cast<T>(-1)) ? 0 : a % b;
  }
}

template <Opcode kOpcode, typename T>
HWY_INLINE T shifted(T bits, T distance) {
  using Unsigned = std::make_unsigned_t<T>;
  constexpr Unsigned kLast = 8 * sizeof(T) - 1;
  const auto by = static_cast<Unsigned>(distance);
  if constexpr (kOpcode == Opcode::kShiftLeft)
    return by > kLast ? 0 : static_cast<T>(static_cast<Unsigned>(bits) << by);
  return by > kLast ? bits >> kLast >> 1 : bits >> by;
}

template <typename T>
HWY_INLINE T integer_power(T base, T exponent) {
  if constexpr (std::is_signed_v<T>) {
    if (exponent < 0 && base != 1 && base != -1) return 0;
  }
  T power = 1;
  for (auto bits = static_cast<std::make_unsigned_t<T>>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) power = wrapping_product(power, base);
    base = wrapping_product(base, base);
  }
  return power;
}

template <Opcode kOpcode>
HWY_INLINE Floats apply_to_floats(Floats x) {
  if constexpr (kOpcode == Opcode::kCeil) return Ceil(x);
  if constexpr (kOpcode == Opcode::kFloor) return Floor(x);
  if constexpr (kOpcode == Opcode::kRoundEven) return Round(x);
  if constexpr (kOpcode == Opcode::kSqrt) return Sqrt(x);
  if constexpr (kOpcode == Opcode::kExp) return exp(x);
  if constexpr (kOpcode == Opcode::kExpm1) return expm1(x);
  if constexpr (kOpcode == Opcode::kLog) return log(x);
  if constexpr (kOpcode == Opcode::kSin) return sin(x);
  if constexpr (kOpcode == Opcode::kCos) return cos(x);
  if constexpr (kOpcode == Opcode::kTan) return tan(x);
  if constexpr (kOpcode == Opcode::kAtan) return atan(x);
  if constexpr (kOpcode == Opcode::kTanh) return tanh(x);
  if constexpr (kOpcode == Opcode::kErf) return erf(x);
  if constexpr (kOpcode == Opcode::kSigmoid) return sigmoid(x);
  if constexpr (kOpcode == Opcode::kSoftplus) return softplus(x);
  if constexpr (kOpcode == Opcode::kSwish) return Mul(x, sigmoid(x));
  if constexpr (kOpcode == Opcode::kHardSwish) return hard_swish(x);
  if constexpr (kOpcode == Opcode::kGelu) return gelu(x);
}

template <Opcode kOpcode, typename V>
HWY_INLINE V apply(V x) {
  using T = TFromV<V>;
  const Tag<T> tag;
  if constexpr (kOpcode == Opcode::kAbs) {
    if constexpr (std::is_signed_v<T>) return Abs(x);
    return x;
  } else if constexpr (kOpcode == Opcode::kNeg) {
    if constexpr (std::is_floating_point_v<T>) return Neg(x);
    return Sub(Zero(tag), x);
  } else if constexpr (kOpcode == Opcode::kSign) {
    return IfThenElse(Gt(x, Zero(tag)), Set(tag, 1), IfThenElse(Lt(x, Zero(tag)), Set(tag, static_cast<T>(-1)), x));
  } else {
    return apply_to_floats<kOpcode>(x);
  }
}

template <Opcode kOpcode, typename V>
HWY_INLINE V apply(V a, V b) {
  using T = TFromV<V>;
  constexpr bool kFloat = std::is_floating_point_v<T>;
  const V one = Set(Tag<T>(), 1);
  if constexpr (kOpcode == Opcode::kAdd) return Add(a, b);
  if constexpr (kOpcode == Opcode::kSub) return Sub(a, b);
  if constexpr (kOpcode == Opcode::kMul && sizeof(T) == 4) return Mul(a, b);
  if constexpr (kOpcode == Opcode::kMul && sizeof(T) == 8) return wide_product(a, b);
  if constexpr (kOpcode == Opcode::kDiv && kFloat) return Div(a, b);
  if constexpr (kOpcode == Opcode::kDiv && !kFloat) return lanewise(integer_quotient<T>, a, b);
  if constexpr (kOpcode == Opcode::kPow && kFloat) return lanewise([](T x, T y) { return __builtin_powf(x, y); }, a, b);
  if constexpr (kOpcode == Opcode::kPow && !kFloat) return lanewise(integer_power<T>, a, b);
  if constexpr (kOpcode == Opcode::kRemainder) return lanewise(remainder_of<T>, a, b);
  if constexpr (kOpcode == Opcode::kBitAnd) return And(a, b);
  if constexpr (kOpcode == Opcode::kBitOr) return Or(a, b);
  if constexpr (kOpcode == Opcode::kBitXor) return Xor(a, b);
  if constexpr (kOpcode == Opcode::kShiftLeft || kOpcode == Opcode::kShiftRight)
    return lanewise(shifted<kOpcode, T>, a, b);
  if constexpr (kOpcode == Opcode::kMin && kFloat) return IfThenElse(IsNaN(a), a, min_or_second(a, b));
  if constexpr (kOpcode == Opcode::kMin && !kFloat) return Min(a, b);
  if constexpr (kOpcode == Opcode::kMax && kFloat) return IfThenElse(IsNaN(a), a, max_or_second(a, b));
  if constexpr (kOpcode == Opcode::kMax && !kFloat) return Max(a, b);
  if constexpr (kOpcode == Opcode::kEqual) return IfThenElseZero(Eq(a, b), one);
  if constexpr (kOpcode == Opcode::kNotEqual) return IfThenZeroElse(Eq(a, b), one);
  if constexpr (kOpcode == Opcode::kLess) return IfThenElseZero(Lt(a, b), one);
  if constexpr (kOpcode == Opcode::kLessEqual) return IfThenElseZero(Or(Lt(a, b), Eq(a, b)), one);
}

template <Opcode kOpcode, typename V>
HWY_INLINE V apply(V condition, V yes, V no) {
  static_assert(kOpcode == Opcode::kWhere);
  return IfThenElse(Eq(condition, Zero(DFromV<V>())), no, yes);
}

/// The value that leaves a reduction by `kOpcode` unchanged.
template <Opcode kOpcode, typename T>
HWY_INLINE Vector<T> identity() {
  using Limits = std::numeric_limits<T>;
  constexpr T kHighest = Limits::has_infinity ? Limits::infinity() : Limits::max();
  constexpr T kLowest = Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if constexpr (kOpcode == Opcode::kMin) return Set(Tag<T>(), kHighest);
  if constexpr (kOpcode == Opcode::kMax) return Set(Tag<T>(), kLowest);
  return Set(Tag<T>(), kOpcode == Opcode::kMul ? 1 : 0);
}

/// Combines the lanes of `vector`. Every lane of the result holds the answer.
template <Opcode kOpcode, typename V>
HWY_INLINE V across_lanes(V vector) {
  using T = TFromV<V>;
  const RebindToSigned<Tag<T>> indices;
  WEFTNN_UNROLL for (int distance = 1; distance < kLanesOf<T>; distance *= 2) {
    const auto partners = IndicesFromVec(Tag<T>(), Xor(Iota(indices, 0), Set(indices, distance)));
    vector = apply<kOpcode>(vector, TableLookupLanes(vector, partners));
  }
  return vector;
}

/// Combines `element(i, access)` for each vector of `length` elements. Every lane of the result holds the answer.
template <Opcode kOpcode, typename T = float, typename Element>
HWY_INLINE Vector<T> fold(int64_t length, Element element) {
  constexpr int64_t kStep = 2 * kLanesOf<T>;
  constexpr int64_t kBlock = 64 * kStep;  // summing block by block keeps rounding errors from piling up
  const Vector<T> nothing = identity<kOpcode, T>();
  Vector<T> total = nothing;
  int64_t i = 0;
  while (i + kStep <= length) {
    Vector<T> even = nothing;
    Vector<T> odd = nothing;
    for (const int64_t end = smaller(i + kBlock, length); i + kStep <= end; i += kStep) {
      even = apply<kOpcode>(even, element(i, Whole<T>()));
      odd = apply<kOpcode>(odd, element(i + kLanesOf<T>, Whole<T>()));
    }
    total = apply<kOpcode>(total, apply<kOpcode>(even, odd));
  }
  for (; i < length; i += kLanesOf<T>) {
    const Part<T> part(smaller(length - i, kLanesOf<T>));
    total = apply<kOpcode>(total, part.filled(element(i, part), nothing));
  }
  return across_lanes<kOpcode>(total);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
