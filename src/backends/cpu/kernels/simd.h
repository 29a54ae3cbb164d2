// The few things that Highway 1.0.3 lacks, or that differ between instruction sets.
//
// Kernel files must call no inline function from outside their namespace that the compiler might leave out of line:
// the linker keeps one copy of such a function, and could choose the one that needs AVX-512.
#pragma once

#include <hwy/highway.h>

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "backends/cpu/kernels/kernels.h"

#define WEFTNN_UNROLL _Pragma("GCC unroll 32")
#define WEFTNN_INLINE __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {

using namespace hwy::HWY_NAMESPACE;  // NOLINT(google-build-using-namespace): the kernels are written in its terms

template <typename T>
using Tag = CappedTag<T, kMaxVectorBytes / sizeof(T)>;
template <typename T>
using Vector = Vec<Tag<T>>;
template <typename T>
inline constexpr int64_t kLanesOf = MaxLanes(Tag<T>());

using Floats = Vector<float>;
inline constexpr Tag<float> kF32;
inline constexpr Tag<int32_t> kI32;
inline constexpr int64_t kLanes = kLanesOf<float>;

inline constexpr bool kHasMasks = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
inline constexpr int kRegisters = kHasMasks || HWY_ARCH_ARM_A64 ? 32 : 16;

HWY_INLINE Floats splat(float value) { return Set(kF32, value); }
HWY_INLINE int64_t smaller(int64_t a, int64_t b) { return a < b ? a : b; }
HWY_INLINE int64_t larger(int64_t a, int64_t b) { return a < b ? b : a; }

/// `value`, as if it were new each time. The compiler would otherwise work out every address and test of an unrolled
/// loop beforehand, and keep them on the stack.
template <typename T>
HWY_INLINE T opaque(T value) {
  asm volatile("" : "+r"(value));
  return value;
}

/// `vector`, in a register. The compiler would otherwise load it again for each instruction that reads it.
HWY_INLINE Floats held(Floats vector) {
#if HWY_ARCH_X86
  asm("" : "+v"(vector.raw));
#endif
  return vector;
}

/// Access to whole vectors. Code that is generic over this and Part handles a row's body and its end alike.
template <typename T>
struct Whole {
  HWY_INLINE Vector<T> load(const T* from) const { return LoadU(Tag<T>(), from); }
  HWY_INLINE void store(Vector<T> value, T* to) const { StoreU(value, Tag<T>(), to); }
  [[nodiscard]] HWY_INLINE Vector<T> filled(Vector<T> value, Vector<T> /*filler*/) const { return value; }
};

/// Access to the first lanes of a vector, which touches no memory beyond them. The other lanes load as zero.
template <typename T>
class Part {
 public:
  HWY_INLINE explicit Part(int64_t count) : mask_(FirstN(Tag<T>(), count)), count_(count) {}

  HWY_INLINE Vector<T> load(const T* from) const {
    if constexpr (kHasMasks) return MaskedLoad(mask_, Tag<T>(), from);
    return count_ == kLanesOf<T> ? LoadU(Tag<T>(), from) : load_slowly(from, count_);
  }
  HWY_INLINE void store(Vector<T> value, T* to) const {
    if constexpr (kHasMasks) return BlendedStore(value, mask_, Tag<T>(), to);
    return count_ == kLanesOf<T> ? StoreU(value, Tag<T>(), to) : store_slowly(value, to, count_);
  }
  /// `value`, with `filler` in the other lanes.
  [[nodiscard]] HWY_INLINE Vector<T> filled(Vector<T> value, Vector<T> filler) const {
    return IfThenElse(mask_, value, filler);
  }

 private:
  // AVX2's masked moves are slow on AMD, and other sets have none. Fixed trip counts keep these from becoming calls.
  static HWY_INLINE Vector<T> load_slowly(const T* from, int64_t count) {
    HWY_ALIGN T lanes[kLanesOf<T>];
    for (int64_t i = 0; i < kLanesOf<T>; ++i) lanes[i] = i < count ? from[i] : T{};
    return Load(Tag<T>(), lanes);
  }
  static HWY_INLINE void store_slowly(Vector<T> value, T* to, int64_t count) {
    HWY_ALIGN T lanes[kLanesOf<T>];
    Store(value, Tag<T>(), lanes);
    for (int64_t i = 0; i < kLanesOf<T>; ++i) {
      if (i < count) to[i] = lanes[i];
    }
  }

  Mask<Tag<T>> mask_;
  int64_t count_;
};

/// Calls `body(i, access)` for each vector of `count` elements, where `access` is a Whole or a Part.
template <typename T = float, typename Body>
HWY_INLINE void for_vectors(int64_t count, Body body) {
  int64_t i = 0;
  for (; i + kLanesOf<T> <= count; i += kLanesOf<T>) body(i, Whole<T>());
  if (i < count) body(i, Part<T>(count - i));
}

// The second argument when either is NaN, which is what x86 does. Highway makes no promise, and on Arm it drops the
// NaN.
HWY_INLINE Floats min_or_second(Floats a, Floats b) { return HWY_ARCH_X86 ? Min(a, b) : IfThenElse(Lt(a, b), a, b); }
HWY_INLINE Floats max_or_second(Floats a, Floats b) { return HWY_ARCH_X86 ? Max(a, b) : IfThenElse(Gt(a, b), a, b); }

/// `value` within bounds that aren't NaN. A NaN stays one.
HWY_INLINE Floats clamp(Floats value, Floats low, Floats high) {
  return min_or_second(high, max_or_second(low, value));
}

/// sum + a.low * b.low + a.high * b.high, where each lane of a and b holds two 16-bit integers, and of `sum` an int32.
/// With AVX-512 it needs VNNI, which the back end checks before it narrows anything.
HWY_INLINE Floats add_pair_products(Floats a, Floats b, Floats sum) {
  [[maybe_unused]] const auto x = BitCast(kI32, a);
  [[maybe_unused]] const auto y = BitCast(kI32, b);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
#if HWY_TARGET == HWY_AVX2
  const Vector<int32_t> products{_mm256_madd_epi16(x.raw, y.raw)};
#elif HWY_ARCH_X86
  const Vector<int32_t> products{_mm_madd_epi16(x.raw, y.raw)};
#else
  const auto low = [](auto pairs) WEFTNN_INLINE { return ShiftRight<16>(ShiftLeft<16>(pairs)); };
  const auto products = Add(Mul(low(x), low(y)), Mul(ShiftRight<16>(x), ShiftRight<16>(y)));
#endif
  return BitCast(kF32, Add(BitCast(kI32, sum), products));
#endif
}

/// Likewise for four unsigned bytes of a and four signed ones of b. Without VNNI, x86's own instruction would saturate.
HWY_INLINE Floats add_byte_products(Floats a, Floats b, Floats sum) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  const auto x = BitCast(Tag<uint16_t>(), a);
  const auto y = BitCast(Tag<int16_t>(), b);
  sum = add_pair_products(BitCast(kF32, ShiftRight<8>(x)), BitCast(kF32, ShiftRight<8>(y)), sum);
  return add_pair_products(BitCast(kF32, And(x, Set(Tag<uint16_t>(), 0xFF))),
                           BitCast(kF32, ShiftRight<8>(ShiftLeft<8>(y))), sum);
#endif
}

/// Highway's stand-in for the instruction loses infinities.
inline constexpr bool kConvertsHalves = !HWY_ARCH_X86 || HWY_TARGET <= HWY_AVX2;
HWY_INLINE Floats load_halves(const void* from) {
  return PromoteTo(kF32, LoadU(Rebind<hwy::float16_t, Tag<float>>(), static_cast<const hwy::float16_t*>(from)));
}

/// 1.5 * 2^23: adding it leaves no fraction.
inline constexpr float kRounder = 12582912;

/// NearestInt for values within 2^22.
HWY_INLINE Vector<int32_t> nearest_in_range(Floats x) {
  const Floats rounder = splat(kRounder);
  return Sub(BitCast(kI32, Add(x, rounder)), BitCast(kI32, rounder));
}

// What narrow.cpp scales to, in steps. Rounding kMaxNarrowDepth elements adds at most 64 to each. A row's norm also
// bounds its elements.
inline constexpr float kRowNorm = 32700;
inline constexpr float kColumnNorm = 65400;
inline constexpr float kLargestElement = 32700;

/// Each lane holds `low` and `high` times `factor`, as 16-bit integers.
HWY_INLINE Floats pair_of(Floats low, Floats high, Floats factor) {
  const auto rounded = [&](Floats x) WEFTNN_INLINE { return BitCast(kI32, MulAdd(x, factor, splat(kRounder))); };
  return BitCast(kF32, Or(And(rounded(low), Set(kI32, 0xFFFF)), ShiftLeft<16>(rounded(high))));
}

/// A scalar function applied lane by lane, for what has no vector form.
template <typename Function, typename V, typename... More>
HWY_INLINE V lanewise(Function function, V first, More... more) {
  using T = TFromV<V>;
  struct Lanes {
    HWY_ALIGN T at[kLanesOf<T>];
    WEFTNN_INLINE explicit Lanes(V vector) { Store(vector, Tag<T>(), at); }
  };
  Lanes result(first);
  [&](const auto&... others) WEFTNN_INLINE {
    for (int64_t i = 0; i < kLanesOf<T>; ++i) result.at[i] = function(result.at[i], others.at[i]...);
  }(Lanes(more)...);
  return Load(Tag<T>(), result.at);
}

/// Calls `function` with a zero of a working type.
template <typename Function>
HWY_INLINE auto with_working_type(DataType type, Function function) {
  switch (type) {
    case DataType::kInt32: return function(int32_t{});
    case DataType::kUint32: return function(uint32_t{});
    case DataType::kInt64: return function(int64_t{});
    case DataType::kUint64: return function(uint64_t{});
    default: return function(float{});
  }
}

/// Calls `function` with an unsigned zero of that size.
template <typename Function>
HWY_INLINE auto with_size(int64_t bytes, Function function) {
  switch (bytes) {
    case 1: return function(uint8_t{});
    case 2: return function(uint16_t{});
    case 4: return function(uint32_t{});
    default: return function(uint64_t{});
  }
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
