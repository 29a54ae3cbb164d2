#include "backends/cpu/steps/loops.h"

#include <algorithm>
#include <cstdlib>

#include "core/arithmetic.h"

namespace weft::cpu {

Loops::Loops(const Extents& extents, const Strides& strides) : arrays_(strides.size()) {
  for (size_t i = 0; i < extents.size(); ++i) {
    if (extents[i] == 1) continue;
    Axis axis = {extents[i]};
    bool merges = !axes_.empty();
    for (size_t array = 0; array < arrays_; ++array) {
      axis.strides[array] = (*strides[array])[i];
      merges = merges && axes_.back().strides[array] == axis.strides[array] * axis.extent;
    }
    if (merges) {
      axes_.back() = {axes_.back().extent * axis.extent, axis.strides};
    } else {
      axes_.push_back(axis);
    }
  }
  while (axes_.size() < 2) axes_.insert(axes_.begin(), Axis{});

  const auto dense = std::ranges::find_if(axes_, [](const Axis& axis) { return axis.strides[0] == 1; });
  const bool transposes = std::abs(columns().strides[0]) > 1 && dense != axes_.end();
  if (transposes) std::rotate(dense, dense + 1, axes_.end() - 1);

  constexpr int64_t kTileSize = 4096;
  constexpr int64_t kTransposedRows = 64;
  const int64_t least_rows = transposes ? std::min(rows().extent, kTransposedRows) : 1;
  constexpr int64_t kWholeVectors = 64;
  tile_columns_ =
      std::clamp<int64_t>(columns().extent, 1, round_up(kTileSize / std::max<int64_t>(least_rows, 1), kWholeVectors));
  tile_rows_ = std::max(kTileSize / tile_columns_, least_rows);
  if (transposes) tile_rows_ = round_up(tile_rows_, kTransposedRows);
  tile_rows_ = std::clamp<int64_t>(rows().extent, 1, tile_rows_);

  tile_count_ = ceil_div(rows().extent, tile_rows_) * ceil_div(columns().extent, tile_columns_);
  for (size_t i = 0; i + 2 < axes_.size(); ++i) tile_count_ *= axes_[i].extent;
}

Loops::Tile Loops::tile(int64_t index) const {
  Tile tile;
  // Takes this axis's digit off the index, and returns how much of the axis the tile covers.
  const auto advance = [&](const Axis& axis, int64_t step) {
    if (axis.extent <= step) return axis.extent;
    const int64_t steps = ceil_div(axis.extent, step);
    const int64_t position = index % steps * step;
    index /= steps;
    for (size_t array = 0; array < arrays_; ++array) tile.offsets[array] += position * axis.strides[array];
    return std::min(step, axis.extent - position);
  };
  tile.columns = advance(columns(), tile_columns_);
  tile.rows = advance(rows(), tile_rows_);
  for (size_t axis = axes_.size() - 2; axis-- > 0;) advance(axes_[axis], 1);
  return tile;
}

}  // namespace weft::cpu
