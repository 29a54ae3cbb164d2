// The layout in which the multiply kernel reads the right-hand matrix of a product.
#pragma once

#include <algorithm>

#include "backends/cpu/planner.h"
#include "backends/cpu/steps/strided_copy.h"
#include "core/system.h"

namespace weft::cpu {

inline constexpr int64_t kLineFloats = kAlignment / sizeof(float);

/// A stride of an odd number of cache lines, so that rows don't all compete for the same few sets of the cache.
inline int64_t spread(int64_t floats) { return (ceil_div(floats, kLineFloats) | 1) * kLineFloats; }

/// A [depth, columns] matrix cut into panels of a few vectors' width, each stored densely after the other. The last
/// panel is padded with zeros to whole vectors.
class Panels {
 public:
  Panels(const Kernels& kernels, int64_t depth, int64_t columns);

  [[nodiscard]] int64_t count() const { return count_; }
  [[nodiscard]] int64_t depth() const { return depth_; }
  [[nodiscard]] int64_t size() const { return depth_ * padded_columns_; }

  [[nodiscard]] bool is_whole(int64_t panel) const { return columns(panel) == width_; }
  [[nodiscard]] int64_t first_column(int64_t panel) const { return panel * width_; }
  [[nodiscard]] int64_t columns(int64_t panel) const { return std::min(width_, columns_ - panel * width_); }
  [[nodiscard]] int64_t padded_columns(int64_t panel) const {
    return std::min(width_, padded_columns_ - panel * width_);
  }
  /// Where a row of a panel starts.
  [[nodiscard]] int64_t offset(int64_t panel, int64_t row = 0) const {
    return panel * width_ * depth_ + row * padded_columns(panel);
  }

 private:
  int64_t depth_, columns_, padded_columns_, width_, count_;
};

/// Packs matrices that are laid out like `matrix`, whose last axis is the columns and whose others are the depth.
class Packer {
 public:
  Packer(const Kernels& kernels, const View& matrix);

  [[nodiscard]] const Panels& panels() const { return panels_; }
  void pack_panel(const float* matrix, float* to, int64_t panel) const;
  void pack(const float* matrix, float* packed) const {
    for (int64_t panel = 0; panel < panels_.count(); ++panel) pack_panel(matrix, packed + panels_.offset(panel), panel);
  }

 private:
  [[nodiscard]] StridedCopy copy_of(const Kernels& kernels, const View& matrix, int64_t panel) const;

  Panels panels_;
  int64_t column_stride_;
  StridedCopy first_, last_;
};

/// [batch..., depth..., columns] as [batch..., Panels::size()].
prim::Value pack(const prim::Value& matrices, int batch_rank, const Kernels& kernels);

/// The axes of `view` from `first` on.
View trailing_axes(const View& view, int first);

}  // namespace weft::cpu
