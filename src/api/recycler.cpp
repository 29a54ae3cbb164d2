#include "api/recycler.h"

#include <algorithm>
#include <utility>

#include "core/system.h"

namespace weft {

Tensor Recycler::make(DataType type, Extents extents) {
  constexpr int64_t kLarge = 128 << 10;  // smaller blocks the C library reuses by itself
  const int64_t bytes = byte_size(type, extents);
  if (bytes < kLarge) return {type, std::move(extents)};

  std::shared_ptr<std::byte> block = take(bytes);
  std::byte* start = block.get();
  const auto give_back = [home = weak_from_this(), bytes, block](std::byte*) {
    if (const auto recycler = home.lock()) recycler->keep({bytes, block});
  };
  return {type, std::move(extents), {start, give_back}};
}

// Neither of these waits for the lock, which a thread that a fork left behind may hold for ever.

std::shared_ptr<std::byte> Recycler::take(int64_t bytes) {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    const auto found = std::ranges::find(spares_, bytes, &Spare::bytes);
    if (found != spares_.end()) return std::exchange(*found, {}).memory;
  }
  return allocate(bytes);
}

void Recycler::keep(Spare spare) noexcept {
  if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
    const auto free = std::ranges::find(spares_, 0, &Spare::bytes);
    std::swap(free != spares_.end() ? *free : spares_[next_evicted_++ % spares_.size()], spare);
  }
}

}  // namespace weft
