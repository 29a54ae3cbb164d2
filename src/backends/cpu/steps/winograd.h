// Winograd's minimal filtering for 3x3 convolutions at stride 1. A square tile of `side` outputs takes (side + 2)^2
// products where direct sums take 9 side^2: a quarter as many for a side of 4, in return for four times the weights.
#pragma once

#include <optional>

#include "backends/cpu/planner.h"

namespace weft::cpu {

inline constexpr int64_t kTaps = 3;
inline constexpr int64_t kMostTiles = 48;  ///< In a block, for each of which all the weights are read.

constexpr int64_t positions_of(int64_t side) { return (side + kTaps - 1) * (side + kTaps - 1); }

/// For the node in hand, whose second input is its packed filter. Without `transformed` weights, each block makes them
/// as it goes.
void add_winograd(Planner& planner, const prim::Window& window, int64_t side, std::optional<Address> transformed,
                  bool narrowed);

}  // namespace weft::cpu
