#pragma once

#include <array>
#include <cstdint>

#include "core/shape.h"
#include "primitives/expression.h"

namespace weft::cpu {

/// Walks several strided arrays of equal extents together, as a series of small matrices.
class Loops {
 public:
  static constexpr size_t kMaxArrays = prim::kMaxOperands + 1;
  using PerArray = std::array<int64_t, kMaxArrays>;

  using Strides = SmallVector<const Extents*, kMaxArrays>;

  struct Axis {
    int64_t extent = 1;
    PerArray strides{};
  };
  struct Tile {
    PerArray offsets{};
    int64_t rows = 0;
    int64_t columns = 0;
  };

  /// Axes merge where every array allows. Where the first array is dense along an axis other than the last, that one
  /// becomes the rows, so that a tile is a transposition.
  Loops(const Extents& extents, const Strides& strides);

  [[nodiscard]] const Axis& rows() const { return axes_[axes_.size() - 2]; }
  [[nodiscard]] const Axis& columns() const { return axes_.back(); }

  [[nodiscard]] int64_t tile_count() const { return tile_count_; }
  [[nodiscard]] int64_t tile_size() const { return tile_rows_ * tile_columns_; }
  [[nodiscard]] Tile tile(int64_t index) const;

 private:
  SmallVector<Axis, 3> axes_;
  size_t arrays_;
  int64_t tile_rows_;
  int64_t tile_columns_;
  int64_t tile_count_;
};

}  // namespace weft::cpu
