#include "compiler/memory.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "core/arithmetic.h"
#include "core/system.h"

namespace weft {

// Largest first, each at the lowest offset where it fits: simple, and within a few percent of the best on real
// networks.
int64_t place_blocks(std::span<ArenaBlock> blocks) {
  std::vector<ArenaBlock*> by_size;
  for (ArenaBlock& block : blocks) {
    if (block.bytes > 0) by_size.push_back(&block);
  }
  std::ranges::stable_sort(by_size, std::greater<>(), &ArenaBlock::bytes);

  const auto end_of = [](const ArenaBlock* block) {
    return round_up(checked_add(block->offset, block->bytes), kAlignment);
  };
  std::vector<const ArenaBlock*> by_offset;
  int64_t arena_bytes = 0;
  for (ArenaBlock* block : by_size) {
    block->offset = 0;
    for (const ArenaBlock* placed : by_offset) {
      if (placed->last_use < block->first_use || block->last_use < placed->first_use) continue;
      if (end_of(block) <= placed->offset) break;
      block->offset = std::max(block->offset, end_of(placed));
    }
    by_offset.insert(std::ranges::upper_bound(by_offset, block->offset, {}, &ArenaBlock::offset), block);
    arena_bytes = std::max(arena_bytes, end_of(block));
  }
  return arena_bytes;
}

}  // namespace weft
