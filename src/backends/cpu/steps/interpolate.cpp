#include <algorithm>
#include <cmath>
#include <limits>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

/// Only pools over regions ask for this, and too rarely to compile it for each instruction set.
void take_largest(const Interpolation& job) {
  const auto& [input, positions, weights, count, taps, length, output, input_size] = job;
  std::fill_n(output, count * length, -std::numeric_limits<float>::infinity());
  for (int64_t tap = 0; tap < count * taps; ++tap) {
    const float* from = input + positions[tap] * length;
    const float weight = weights[tap];
    float* to = output + tap / taps * length;
    std::transform(from, from + length, to, to, [weight](float x, float largest) {
      const float term = weight * x;
      return term > largest || std::isnan(term) ? term : largest;
    });
  }
}

}  // namespace

void plan(Planner& planner, const prim::Interpolate& interpolate) {
  const View& input = planner.dense_input(0);
  const View& positions = planner.dense_input(1);
  const Address weights = planner.dense_input(2).address;
  const Address result = planner.result().address;
  if (input.size() == 0) fail("an empty tensor can't be resized to one that isn't");
  const auto [outer, extent, length] = split_at(input.extents, interpolate.axis);
  const int64_t count = positions.extents[0];
  const int64_t taps = positions.extents[1];
  planner.add_step(
      [=, from = input.address, table = positions.address,
       kernel = interpolate.takes_largest ? take_largest : planner.kernels().interpolate](const Frame& frame) {
        frame.parallel_ranges(outer * count, (length + 2) * taps, [&](int64_t first, int64_t end, std::byte*) {
          while (first < end) {
            const int64_t start = first % count;
            const int64_t run = std::min(count - start, end - first);
            kernel({frame.at<float>(from) + first / count * extent * length, frame.at<int64_t>(table) + start * taps,
                    frame.at<float>(weights) + start * taps, run, taps, length,
                    frame.at<float>(result) + first * length, extent * length});
            first += run;
          }
        });
      });
}

}  // namespace weft::cpu
