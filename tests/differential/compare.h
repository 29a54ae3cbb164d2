#pragma once

#include <optional>
#include <string>

#include "core/tensor.h"

namespace weft::differential {

/// How far each float may be from the reference's: the sum of the first two terms. Integers, NaNs and infinities always
/// have to match.
struct Tolerance {
  /// In units in the last place of a float32. A float16 is allowed at most one of its own, since an error that small
  /// can only tip its final rounding.
  double ulps = 0;
  /// As a share of the output's largest finite magnitude, or of 1, the size of typical inputs, if that is more.
  double of_scale = 0;
  bool signed_zeros = false;
  bool reduced_precision = false;  ///< Whether the back end is to be asked for it.
};

inline constexpr Tolerance kExact{};
/// For elements that are only moved.
inline constexpr Tolerance kIdentical{.signed_zeros = true};
/// For sums, whose error follows the size of their terms and not of each result. A float32 sum of n random terms is off
/// by about sqrt(n) * 6e-8 of its scale, so this holds up to ten thousand terms in any order.
inline constexpr Tolerance kSums{.ulps = 1, .of_scale = 1e-5};
/// For several float16 operators in a row, between which a back end may keep float32 while the reference rounds. Each
/// such rounding is worth up to 2^-11 of the scale.
inline constexpr Tolerance kHalfChain{.ulps = 1, .of_scale = 4 * 0x1p-11};

/// A narrowed sum of n random terms is off by about sqrt(n) * 1e-5 of a typical result, and slices keep n to 512.
inline constexpr Tolerance kReduced{.of_scale = 5e-4, .reduced_precision = true};

bool same_bits(const Tensor& a, const Tensor& b);

/// Describes the worst element, if any is out of tolerance.
std::optional<std::string> find_mismatch(const Tensor& actual, const Tensor& expected, Tolerance tolerance);

}  // namespace weft::differential
