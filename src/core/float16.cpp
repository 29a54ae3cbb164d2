#include "core/float16.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace weft {
namespace {

constexpr int kFractionBits = 10;
constexpr int kMinExponent = -14;
constexpr int kSign = 0x8000;
constexpr int kInfinity = 0x7C00;
constexpr int kQuietNan = 0x7E00;
constexpr double kRoundsToInfinity = 65520;

int encode(double magnitude) {
  if (std::isnan(magnitude)) return kQuietNan;
  if (magnitude >= kRoundsToInfinity) return kInfinity;
  const int exponent = std::max(std::ilogb(magnitude), kMinExponent);
  const auto significand = static_cast<int>(std::nearbyint(std::ldexp(magnitude, kFractionBits - exponent)));
  // The significand's leading one, and any carry from rounding, add themselves to the exponent field.
  return ((exponent - kMinExponent) << kFractionBits) + significand;
}

double decode(int bits) {
  if (bits > kInfinity) return std::numeric_limits<double>::quiet_NaN();
  if (bits == kInfinity) return std::numeric_limits<double>::infinity();
  const int doublings = std::max((bits >> kFractionBits) - 1, 0);
  return std::ldexp(bits - (doublings << kFractionBits), kMinExponent + doublings - kFractionBits);
}

}  // namespace

Float16::Float16(double value)
    : bits_(static_cast<uint16_t>(encode(std::abs(value)) | (std::signbit(value) ? kSign : 0))) {}

Float16::operator double() const { return (bits_ & kSign) != 0 ? -decode(bits_ & ~kSign) : decode(bits_); }

}  // namespace weft
