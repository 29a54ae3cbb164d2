#pragma once

#include <cstdint>
#include <span>

namespace weft {

/// Memory that is in use from one moment to another, both included.
struct ArenaBlock {
  int64_t bytes = 0;
  int first_use = 0;
  int last_use = 0;
  int64_t offset = 0;
};

/// Gives each block an aligned offset in one arena, so that blocks in use at once don't overlap. Returns its size.
int64_t place_blocks(std::span<ArenaBlock> blocks);

}  // namespace weft
