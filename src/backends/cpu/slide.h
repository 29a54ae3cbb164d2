#pragma once

#include <algorithm>
#include <cstdint>

#include "core/arithmetic.h"

namespace weft::cpu {

/// How a window slides along one axis, at concrete sizes.
struct Slide {
  int64_t input, output;  ///< Extents.
  int64_t taps, stride, dilation, padding;

  /// The input position of a tap, which may be in the padding.
  [[nodiscard]] int64_t position(int64_t output_position, int64_t tap = 0) const {
    return output_position * stride + tap * dilation - padding;
  }
  [[nodiscard]] int64_t span() const { return (taps - 1) * dilation + 1; }
  [[nodiscard]] bool is_inside(int64_t position) const { return position >= 0 && position < input; }

  struct Taps {
    int64_t first_position, count;
  };
  /// The taps that fall on the input.
  [[nodiscard]] Taps inside_taps(int64_t output_position) const {
    const int64_t start = position(output_position);
    if (start >= 0 && position(output_position, taps - 1) < input) return {start, taps};
    const auto taps_before = [&](int64_t end) {
      return std::min(ceil_div(std::max<int64_t>(end - start, 0), dilation), taps);
    };
    return {position(output_position, taps_before(0)), taps_before(input) - taps_before(0)};
  }
};

}  // namespace weft::cpu
