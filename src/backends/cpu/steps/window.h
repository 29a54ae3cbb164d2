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

}  // namespace weft::cpu
