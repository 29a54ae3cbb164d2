#include <cstring>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {

// On one thread, so that repeated indices give the same result every time.
void plan(Planner& planner, const prim::Scatter& scatter) {
  const View& indices = planner.dense_input(1);
  const Address updates = planner.dense_input(2).address;
  const View& data = planner.input(0);
  const View& result = planner.result(0);
  if (result.address.buffer != data.address.buffer) add_copy(planner, data, result);

  const int64_t length = split_at(result.extents, 0).inner;
  const int64_t item_bytes = length * byte_size(result.type);
  const MapKernel combine = scatter.combine ? planner.kernels().map(*scatter.combine, result.type) : nullptr;
  planner.add_step([=, table = indices.address, count = indices.size(), items = result.address](const Frame& frame) {
    const auto for_updates = [&](auto apply) {
      const auto* positions = frame.at<const int64_t>(table);
      std::byte* to = frame.at(items);
      std::byte* from = frame.at(updates);
      for (int64_t i = 0; i < count; ++i) apply(to + positions[i] * item_bytes, from + i * item_bytes);
    };
    if (combine != nullptr) {
      for_updates([&](std::byte* to, std::byte* from) {
        combine(std::array<Rows, 2>{{{to}, {from}}}.data(), {to}, 1, length);
      });
    } else if (item_bytes == 4) {  // a constant size turns memcpy into a move
      for_updates([](std::byte* to, const std::byte* from) { std::memcpy(to, from, 4); });
    } else {
      for_updates([&](std::byte* to, const std::byte* from) { std::memcpy(to, from, item_bytes); });
    }
  });
}

}  // namespace weft::cpu
