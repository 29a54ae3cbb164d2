#pragma once

#include <array>

#include "backends/cpu/planner.h"
#include "backends/cpu/slide.h"

namespace weft::cpu {

/// Down and across, for the node in hand. Its first input and its result are [batch, height, width, channels].
inline std::array<Slide, 2> slides(Planner& planner, const prim::Window& window) {
  const auto slide = [&](int axis) {
    return Slide{planner.input(0).extents[axis + 1],
                 planner.extents()[axis + 1],
                 window.size[axis],
                 window.strides[axis],
                 window.dilations[axis],
                 planner.size_of(window.padding[axis])};
  };
  return {slide(0), slide(1)};
}

/// Fills `lines` with the line of `image` under each row of the window at output line `index`, or null in the padding.
inline void find_lines(const Frame& frame, Address image, const Slide& down, int64_t line_size, int64_t index,
                       const float** lines) {
  const int64_t top = index / down.output * down.input;
  for (int64_t tap = 0, y = down.position(index % down.output); tap < down.taps; ++tap, y += down.dilation) {
    lines[tap] = down.is_inside(y) ? frame.line(image, top + y, line_size) : nullptr;
  }
}

}  // namespace weft::cpu
