// Conversions between types. They are plain loops, which compilers vectorise across any change of width.
#include <limits>

#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

template <typename From, typename To>
HWY_INLINE To convert(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr To kLowest = std::numeric_limits<To>::min();
    constexpr To kHighest = std::numeric_limits<To>::max();
    const bool too_high = value >= static_cast<From>(kHighest);
    const bool too_low = value <= static_cast<From>(kLowest);
    const auto inside = static_cast<To>(too_high || too_low || __builtin_isnan(value) ? 0 : value);
    return too_high ? kHighest : too_low ? kLowest : inside;
  } else {
    return static_cast<To>(value);
  }
}

// Highway 1.0.3 gets rounding and infinities wrong where it emulates float16, so these two work on the bits.
constexpr uint32_t kDroppedBits = 13;
constexpr uint32_t kRebias = (127 - 15) << 23;
constexpr uint32_t kFloatInfinity = 0x7F800000;
constexpr uint32_t kHalfInfinity = 0x7C00;

HWY_INLINE float from_half(uint16_t half) {
  const uint32_t magnitude = half & 0x7FFFU;
  const uint32_t normal = (magnitude << kDroppedBits) + (magnitude >= kHalfInfinity ? 2 * kRebias : kRebias);
  const auto subnormal = __builtin_bit_cast(uint32_t, static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24F);
  return __builtin_bit_cast(float, (magnitude < 0x400 ? subnormal : normal) | (half & 0x8000U) << 16);
}

HWY_INLINE uint16_t to_half(float value) {
  const auto bits = __builtin_bit_cast(uint32_t, value);
  const uint32_t magnitude = bits & 0x7FFFFFFF;
  const uint32_t to_even = (1U << (kDroppedBits - 1)) - 1 + (magnitude >> kDroppedBits & 1);
  const uint32_t normal = (magnitude - kRebias + to_even) >> kDroppedBits;
  // Next to 0.5, float32's spacing is that of float16's subnormals, so the addition does the rounding.
  const uint32_t subnormal =
      __builtin_bit_cast(uint32_t, __builtin_fabsf(value) + 0.5F) - __builtin_bit_cast(uint32_t, 0.5F);
  const uint32_t finite = magnitude < __builtin_bit_cast(uint32_t, 0x1p-14F) ? subnormal : normal;
  const uint32_t saturated = finite < kHalfInfinity ? finite : kHalfInfinity;
  return static_cast<uint16_t>((magnitude > kFloatInfinity ? 0x7E00 : saturated) | (bits >> 16 & 0x8000));
}

template <typename From, typename To, To (*kConvert)(From) = convert<From, To>>
void cast(const Rows* arguments, const Rows& result, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) {
    const auto* from = reinterpret_cast<const From*>(arguments[0].data + row * arguments[0].stride);
    auto* to = reinterpret_cast<To*>(result.data + row * result.stride);
    for (int64_t i = 0; i < columns; ++i) to[i] = kConvert(from[i]);
  }
}

}  // namespace

MapKernel find_cast(DataType from, DataType to) {
  if (from == DataType::kFloat16) return cast<uint16_t, float, from_half>;
  if (to == DataType::kFloat16) return cast<float, uint16_t, to_half>;
  if (from == DataType::kInt8) return cast<int8_t, int32_t>;
  if (from == DataType::kUint8) return cast<uint8_t, int32_t>;
  if (to == DataType::kInt8 || to == DataType::kUint8) return cast<int32_t, uint8_t>;
  return with_working_type(from, [&]<typename From>(From) {
    return with_working_type(to, []<typename To>(To) -> MapKernel { return cast<From, To>; });
  });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
