#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

/// Gathers along the middle axis of [outer, extent, item_bytes].
struct GatherStep {
  Address data, indices, result;
  int64_t outer, extent, count, item_bytes;
  std::string error_place;

  void operator()(const Frame& frame) const {
    if (!error_place.empty() || extent == 0) check(std::span(frame.at<const int64_t>(indices), count));
    constexpr int64_t kCostOfAMiss = 8;
    frame.parallel_ranges(outer * count, item_bytes / 4 + kCostOfAMiss, [&](int64_t first, int64_t end, std::byte*) {
      // A constant size turns memcpy into a move.
      if (item_bytes == 4) return copy(frame, first, end, std::integral_constant<int64_t, 4>());
      if (item_bytes == 8) return copy(frame, first, end, std::integral_constant<int64_t, 8>());
      copy(frame, first, end, item_bytes);
    });
  }

  void check(std::span<const int64_t> positions) const {
    const auto outside =
        std::ranges::find_if(positions, [&](int64_t index) { return index < -extent || index >= extent; });
    if (outside == positions.end()) return;
    fail("{}: the index {} is outside the range [{}, {}]", error_place.empty() ? "gather" : error_place, *outside,
         -extent, extent - 1);
  }

  void copy(const Frame& frame, int64_t first, int64_t end, auto bytes) const {
    const auto [size, per_row] = std::pair(extent, count);  // copies, which no store can be thought to change
    const auto* positions = frame.at<const int64_t>(indices);
    const std::byte* from = frame.at(data) + first / count * extent * bytes;
    std::byte* to = frame.at(result);
    for (int64_t item = first, i = first % count; item < end; ++item) {
      const int64_t index = std::clamp(positions[i], -size, size - 1);
      std::memcpy(to + item * bytes, from + (index < 0 ? index + size : index) * bytes, bytes);
      if (++i == per_row) {
        i = 0;
        from += size * bytes;
      }
    }
  }
};

}  // namespace

void plan(Planner& planner, const prim::Gather& gather) {
  const View& data = planner.dense_input(0);
  const View& indices = planner.dense_input(1);
  const auto [outer, extent, inner] = split_at(data.extents, gather.axis);
  planner.add_step(GatherStep{.data = data.address,
                              .indices = indices.address,
                              .result = planner.result().address,
                              .outer = outer,
                              .extent = extent,
                              .count = indices.size(),
                              .item_bytes = inner * byte_size(data.type),
                              .error_place = gather.error_place});
}

}  // namespace weft::cpu
