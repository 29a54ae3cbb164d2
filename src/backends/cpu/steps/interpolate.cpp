#include "backends/cpu/steps/steps.h"

namespace weft::cpu {

void plan(Planner& planner, const prim::Interpolate& interpolate) {
  const View& input = planner.dense_input(0);
  const View& positions = planner.dense_input(1);
  const Address weights = planner.dense_input(2).address;
  const Address result = planner.result().address;
  if (input.size() == 0) fail("an empty tensor can't be resized to one that isn't");
  const auto [outer, extent, length] = split_at(input.extents, interpolate.axis);
  const int64_t count = positions.extents[0];
  const int64_t taps = positions.extents[1];
  planner.add_step([=, from = input.address, table = positions.address,
                    kernel = planner.kernels().interpolate](const Frame& frame) {
    frame.parallel_ranges(outer * count, (length + 2) * taps, [&](int64_t first, int64_t end, std::byte*) {
      while (first < end) {
        const int64_t start = first % count;
        const int64_t run = std::min(count - start, end - first);
        kernel({frame.at<float>(from) + first / count * extent * length, frame.at<int64_t>(table) + start * taps,
                frame.at<float>(weights) + start * taps, run, taps, length, frame.at<float>(result) + first * length});
        first += run;
      }
    });
  });
}

}  // namespace weft::cpu
