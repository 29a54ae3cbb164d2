#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

namespace weft {

/// Gives memory that is aligned to kAlignment, or null if it has none. It may be called on any thread.
using Allocator = std::function<std::shared_ptr<std::byte>(int64_t bytes)>;

/// While it lives, `allocate` on this thread draws on `allocator`, unless that is empty. This reaches every tensor,
/// weight and arena without importers, passes and back ends having to hand an allocator down.
class AllocatorScope {
 public:
  explicit AllocatorScope(const Allocator& allocator);
  AllocatorScope(const AllocatorScope&) = delete;
  AllocatorScope& operator=(const AllocatorScope&) = delete;
  ~AllocatorScope();

 private:
  const Allocator* outer_;
};

}  // namespace weft
