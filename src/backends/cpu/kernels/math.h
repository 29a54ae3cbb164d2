// Transcendental functions over all of float32: NaN, infinities and subnormals included, with relative accuracy in the
// tails. The polynomials are minimax fits of the relative error on the stated ranges.
#pragma once

#include <limits>

#include "backends/cpu/kernels/simd.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
inline constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
/// exp rounds to 0 below the one and to infinity above the other.
inline constexpr float kExpUnderflow = -104;
inline constexpr float kExpOverflow = 89;
inline constexpr float kLog2E = 1.44269504F;
// ln 2 in two parts. The first has 9 bits, so its product with any exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;

/// Each function here is one long chain of dependent instructions. This many abreast keep the processor's pipes full.
inline constexpr int kAbreast = kRegisters / 8;

/// c0 + c1 x + c2 x^2 + ...
template <typename... More>
HWY_INLINE Floats polynomial([[maybe_unused]] Floats x, float c0, More... more) {
  if constexpr (sizeof...(more) == 0) {
    return splat(c0);
  } else {
    return MulAdd(polynomial(x, more...), x, splat(c0));
  }
}

/// value * 2^n for a whole n within [-252, 254], rounded once.
HWY_INLINE Floats times_power_of_two(Floats value, Floats n) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Floats{_mm512_scalef_ps(value.raw, n.raw)};
#else
  const auto power = [](Vector<int32_t> e)
                         WEFTNN_INLINE { return BitCast(kF32, ShiftLeft<23>(Add(e, Set(kI32, 127)))); };
  const auto whole = NearestInt(n);
  const auto half = ShiftRight<1>(whole);
  return Mul(Mul(value, power(half)), power(Sub(whole, half)));
#endif
}

/// exp(x) as 2^n * (1 + excess).
struct Exponential {
  Floats n;
  Floats excess;
};

/// For x = high + low, kept apart where their sum would round away digits that matter. |x| is at most 170.
HWY_INLINE Exponential split_exp(Floats x, Floats high, const Floats* low = nullptr) {
  const Floats n = Sub(MulAdd(x, splat(kLog2E), splat(kRounder)), splat(kRounder));
  Floats r = NegMulAdd(n, splat(kLn2High), high);
  if (low != nullptr) r = Add(r, *low);
  r = NegMulAdd(n, splat(kLn2Low), r);
  // (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
  const Floats series = polynomial(r, 0.5F, 1.6666576e-1F, 4.1666854e-2F, 8.363213e-3F, 1.3901312e-3F);
  return {n, MulAdd(Mul(r, r), series, r)};
}

/// exp(x) for x up to kExpOverflow.
HWY_INLINE Floats exp_of_bounded(Floats x) {
  const Exponential e = split_exp(x, x);
  // Zeroing comes before scaling, since a result that underflows costs some processors a hundred cycles.
  const auto vanishes = Lt(x, splat(kExpUnderflow));
  return times_power_of_two(IfThenZeroElse(vanishes, Add(e.excess, splat(1))), IfThenZeroElse(vanishes, e.n));
}

HWY_INLINE Floats exp(Floats x) { return exp_of_bounded(clamp(x, splat(-kInfinity), splat(kExpOverflow))); }

/// exp(x) * 2^offset as two factors, within 9e-08. This is quicker than `exp`, and is for quotients, in which the
/// offset cancels. It must keep the power of two from 2^-126 to 2^128, which is infinity.
struct OffsetExponential {
  Floats power, rest;
};
HWY_INLINE OffsetExponential offset_exp(Floats x, float offset) {
  const Floats rounder = splat(kRounder + 127 + offset);  // which leaves a float's exponent in the low bits
  const Floats rounded = MulAdd(x, splat(kLog2E), rounder);
  const Floats n = Sub(rounded, rounder);
  const Floats r = NegMulAdd(n, splat(kLn2Low), NegMulAdd(n, splat(kLn2High), x));
  return {BitCast(kF32, ShiftLeft<23>(BitCast(kI32, rounded))),
          polynomial(r, 1.F, 0.9999997F, 0.4999915F, 0.16667637F, 0.041897964F, 0.0082903085F)};
}

/// exp(x) - 1, for x up to 88.
HWY_INLINE Floats expm1_of_moderate(Floats x) {
  constexpr float kRoundsToMinusOne = -18;
  const Floats bounded = clamp(x, splat(kRoundsToMinusOne), splat(88));
  const Exponential e = split_exp(bounded, bounded);
  const Floats scale = times_power_of_two(splat(1), e.n);
  return MulAdd(e.excess, scale, Sub(scale, splat(1)));
}

HWY_INLINE Floats expm1(Floats x) { return IfThenElse(Gt(x, splat(88)), exp(x), expm1_of_moderate(x)); }

HWY_INLINE Floats log(Floats x) {
  constexpr int32_t kSqrtHalfBits = 0x3F3504F3;
  // x = 2^n * (1 + f), with 1 + f within [sqrt(1/2), sqrt(2)).
  const auto is_subnormal = Lt(x, splat(0x1p-126F));
  const auto bits = BitCast(kI32, IfThenElse(is_subnormal, Mul(x, splat(0x1p23F)), x));
  const auto exponent = ShiftRight<23>(Sub(bits, Set(kI32, kSqrtHalfBits)));
  const Floats f = Sub(BitCast(kF32, Sub(bits, ShiftLeft<23>(exponent))), splat(1));
  const Floats n = Sub(ConvertTo(kF32, exponent), IfThenElseZero(is_subnormal, splat(23)));
  // log(1 + f) = 2 atanh(s) = f - s * (f - 2/3 s^2 - 2/5 s^4 - ...), since 2 s = f - s f.
  const Floats s = Div(f, Add(f, splat(2)));
  const Floats s2 = Mul(s, s);
  const Floats correction = Mul(s, NegMulAdd(s2, polynomial(s2, 2.F / 3, 2.F / 5, 2.F / 7, 2.F / 9), f));
  const Floats result = MulAdd(n, splat(kLn2High), Add(f, MulSub(n, splat(kLn2Low), correction)));

  const Floats special =
      IfThenElse(Eq(x, Zero(kF32)), splat(-kInfinity), IfThenElse(Lt(x, Zero(kF32)), splat(kNan), x));
  return IfThenElse(And(Gt(x, Zero(kF32)), Lt(x, splat(kInfinity))), result, special);
}

HWY_INLINE Floats tanh(Floats x) {
  constexpr float kRoundsToOne = 10;
  const Floats e = expm1_of_moderate(Mul(clamp(Abs(x), Zero(kF32), splat(kRoundsToOne)), splat(2)));
  return CopySignToAbs(Div(e, Add(e, splat(2))), x);
}

HWY_INLINE Floats sigmoid(Floats x) {
  constexpr float kRoundsToOne = 20;
  constexpr float kGivesInfinity = 116.5;
  const Floats one = splat(0x1p-40F);  // so that the denominator is finite while the result is subnormal
  const OffsetExponential e = offset_exp(clamp(Neg(x), splat(-kRoundsToOne), splat(kGivesInfinity)), -40);
  return Div(one, MulAdd(e.power, e.rest, one));
}

HWY_INLINE Floats hard_swish(Floats x) {
  return Mul(x, Mul(clamp(Add(x, splat(3)), Zero(kF32), splat(6)), splat(1.F / 6)));
}

HWY_INLINE Floats softplus(Floats x) {
  const Floats e = exp_of_bounded(Neg(Abs(x)));
  const Floats sum = Add(e, splat(1));
  const Floats lost = Sub(e, Sub(sum, splat(1)));  // what rounding the sum dropped
  return Add(Max(x, Zero(kF32)), Add(log(sum), Div(lost, sum)));
}

/// x as a whole number of quarter turns, and the sine and cosine of what is left.
struct Angle {
  Vector<int32_t> quarters;
  Floats sine, cosine;
};

/// `from_angle` where three floats of pi / 2 are enough to reduce x, and `exact` for the rare lanes where they aren't.
template <typename FromAngle, typename Exact>
HWY_INLINE Floats trigonometric(Floats x, FromAngle from_angle, Exact exact) {
  if constexpr (!HWY_NATIVE_FMA) return lanewise(exact, x);
  const Floats n = Round(Mul(x, splat(0.636619772F)));
  Floats r = NegMulAdd(n, splat(0x1.921fb6p0F), x);
  r = NegMulAdd(n, splat(-0x1.777a5cp-25F), r);
  r = NegMulAdd(n, splat(-0x1.ee59dap-50F), r);
  r = IfThenElse(Eq(x, Zero(kF32)), x, r);  // keeps the sign of zero
  // Taylor's series, for |r| <= pi / 4.
  const Floats r2 = Mul(r, r);
  const Floats sine = MulAdd(Mul(r, r2), polynomial(r2, -1.F / 6, 1.F / 120, -1.F / 5040, 1.F / 362880), r);
  const Floats cosine = polynomial(r2, 1.F, -1.F / 2, 1.F / 24, -1.F / 720, 1.F / 40320, -1.F / 3628800);
  const Floats result = from_angle(Angle{NearestInt(n), CopySign(sine, r), cosine});
  const auto is_huge = Gt(Abs(x), splat(0x1p17F));
  return AllFalse(kF32, is_huge) ? result : IfThenElse(is_huge, lanewise(exact, x), result);
}

HWY_INLINE auto is_odd(Vector<int32_t> quarters) { return RebindMask(kF32, TestBit(quarters, Set(kI32, 1))); }

HWY_INLINE Floats sine_after(const Angle& angle, int more_quarters) {
  const auto quarters = Add(angle.quarters, Set(kI32, more_quarters));
  const Floats sign = BitCast(kF32, ShiftLeft<31>(ShiftRight<1>(quarters)));
  return Xor(IfThenElse(is_odd(quarters), angle.cosine, angle.sine), sign);
}

HWY_INLINE Floats sin(Floats x) {
  return trigonometric(
      x, [](const Angle& a) WEFTNN_INLINE { return sine_after(a, 0); }, [](float v) { return __builtin_sinf(v); });
}

HWY_INLINE Floats cos(Floats x) {
  return trigonometric(
      x, [](const Angle& a) WEFTNN_INLINE { return sine_after(a, 1); }, [](float v) { return __builtin_cosf(v); });
}

HWY_INLINE Floats tan(Floats x) {
  return trigonometric(
      x, [](const Angle& a) WEFTNN_INLINE { return Div(sine_after(a, 0), sine_after(a, 1)); },
      [](float v) { return __builtin_tanf(v); });
}

HWY_INLINE Floats atan(Floats x) {
  const auto is_steep = Gt(Abs(x), splat(1));
  const Floats t = IfThenElse(is_steep, Div(splat(1), Abs(x)), Abs(x));
  const Floats t2 = Mul(t, t);
  // (atan(t) - t) / t^3 for t <= 1.
  const Floats series = polynomial(t2, -0.33333153F, 0.19993773F, -0.14211056F, 0.10666004F, -0.07552212F, 0.043211825F,
                                   -0.016367905F, 0.002920686F);
  const Floats angle = MulAdd(Mul(t, t2), series, t);
  return CopySign(IfThenElse(is_steep, Sub(splat(1.57079633F), angle), angle), x);
}

/// Beyond this, the normal distribution's tail is 0 in float32.
inline constexpr float kTailEnd = 15;

/// factor * P(X > a) for a standard normal X and a within [0, kTailEnd].
HWY_INLINE Floats normal_tail(Floats a, Floats factor) {
  const Floats t = Div(splat(1), MulAdd(a, splat(0.3125F), splat(1)));
  // P(X > a) * exp(a^2 / 2) / t, to 2.3e-7.
  const Floats ratio = polynomial(t, 1.2466154e-1F, 1.2491513e-1F, 1.0960228e-1F, 1.0562245e-1F, -4.920412e-3F,
                                  1.4077017e-1F, -1.3603215e-1F, 3.5381086e-2F);
  // Rounding -a^2 / 2 would cost up to 60 ULP, so it is kept in two parts.
  const Floats minus_half_a = Mul(a, splat(-0.5F));
#if HWY_NATIVE_FMA
  const Floats high = Mul(minus_half_a, a);
  const Floats low = MulSub(minus_half_a, a, high);
#else
  const Floats top = And(a, BitCast(kF32, Set(kI32, -4096)));  // 12 bits, so its square is exact
  const Floats high = Mul(Mul(top, splat(-0.5F)), top);
  const Floats low = Mul(Mul(Sub(top, a), splat(0.5F)), Add(top, a));
#endif
  const Exponential e = split_exp(Mul(minus_half_a, a), high, &low);
  const Floats scale = Mul(Mul(factor, t), ratio);
  return times_power_of_two(MulAdd(e.excess, scale, scale), e.n);
}

HWY_INLINE Floats gelu(Floats x) {
  const Floats a = clamp(Abs(x), Zero(kF32), splat(kTailEnd));
  // A product where max(x, 0) would do, so that minus infinity gives NaN, as it does in the definition.
  return MulSub(x, IfThenElseZero(Gt(x, Zero(kF32)), splat(1)), normal_tail(a, a));
}

HWY_INLINE Floats erf(Floats x) {
  constexpr float kRoundsToOne = 4;
  const Floats a = clamp(Abs(x), Zero(kF32), splat(kRoundsToOne));
  // erf(a) / a as a function of a^2, for a <= 1.
  const Floats near_zero = Mul(a, polynomial(Mul(a, a), 1.1283791F, -3.7612626e-1F, 1.12835854e-1F, -2.6853811e-2F,
                                             5.1883277e-3F, -8.0101925e-4F, 7.853858e-5F));
  const Floats near_one = Sub(splat(1), normal_tail(Mul(a, splat(1.41421356F)), splat(2)));
  return CopySignToAbs(IfThenElse(Gt(a, splat(1)), near_one, near_zero), x);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
