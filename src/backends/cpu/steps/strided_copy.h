#pragma once

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/steps/loops.h"
#include "backends/cpu/view.h"

namespace weft::cpu {

/// A copy between arrays that are laid out like two views, wherever they are.
class StridedCopy {
 public:
  StridedCopy(const Kernels& kernels, const View& from, const View& to)
      : loops_(to.extents, {&from.strides, &to.strides}),
        element_bytes_(byte_size(to.type)),
        kernel_(kernels.copy(element_bytes_)) {}

  [[nodiscard]] const Loops& loops() const { return loops_; }

  void run(const void* from, void* to) const { run(from, to, 0, loops_.tile_count()); }

  void run(const void* from, void* to, int64_t first_tile, int64_t end_tile) const {
    const Loops::PerArray& rows = loops_.rows().strides;
    const Loops::PerArray& columns = loops_.columns().strides;
    for (int64_t index = first_tile; index < end_tile; ++index) {
      const Loops::Tile tile = loops_.tile(index);
      kernel_({static_cast<const std::byte*>(from) + tile.offsets[0] * element_bytes_, rows[0], columns[0],
               static_cast<std::byte*>(to) + tile.offsets[1] * element_bytes_, rows[1], columns[1], tile.rows,
               tile.columns});
    }
  }

 private:
  Loops loops_;
  int64_t element_bytes_;
  CopyKernel kernel_;
};

}  // namespace weft::cpu
