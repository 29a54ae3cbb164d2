#pragma once

#include <cstddef>
#include <cstdint>

#include <memory>
#include <mutex>
#include <vector>

#include "core/tensor.h"

namespace weft {

/// Makes a model's outputs, and takes back the memory of large ones that the caller has let go. Fresh memory from the
/// system comes cleared, page by page, which can take as long as a run that fills it.
class Recycler : public std::enable_shared_from_this<Recycler> {
 public:
  /// It keeps at most `capacity` blocks.
  explicit Recycler(size_t capacity) : spares_(capacity) {}

  /// Uninitialised. It may outlive the recycler.
  Tensor make(DataType type, Extents extents);

 private:
  struct Spare {
    int64_t bytes = 0;
    std::shared_ptr<std::byte> memory;
  };

  std::shared_ptr<std::byte> take(int64_t bytes);
  void keep(Spare spare) noexcept;

  std::mutex mutex_;
  size_t next_evicted_ = 0;
  std::vector<Spare> spares_;  // with no memory where a place is free
};

}  // namespace weft
