#include <cstring>

#include "backends/cpu/steps/steps.h"
#include "backends/cpu/steps/window.h"

namespace weft::cpu {
namespace {

struct PoolStep {
  Reducer reducer;
  Address input, output;
  Slide down, across;
  int64_t batch, channels, pixel_bytes;
  bool averages;

  void operator()(const Frame& frame) const {
    const int64_t window = std::min(down.taps, down.input) * std::min(across.taps, across.input);
    frame.parallel_ranges(batch * down.output, across.output * channels * window,
                          [&](int64_t first, int64_t end, std::byte* scratch) { (*this)(frame, first, end, scratch); });
  }

  void operator()(const Frame& frame, int64_t first, int64_t end, std::byte* scratch) const {
    for (int64_t row = first; row < end; ++row) pool_row(frame, row, reinterpret_cast<const std::byte**>(scratch));
  }

  void pool_row(const Frame& frame, int64_t row, const std::byte** lines) const {
    const Slide::Taps rows = down.inside_taps(row % down.output);
    for (int64_t tap = 0; tap < rows.count; ++tap) {
      const int64_t line = row / down.output * down.input + rows.first_position + tap * down.dilation;
      lines[tap] = frame.line<std::byte>(input, line, across.input * pixel_bytes);
    }
    std::byte* to = frame.at(output + row * across.output * pixel_bytes);
    for (int64_t x = 0, run = 0; x < across.output; x += run, to += run * pixel_bytes) {
      const Slide::Taps columns = across.inside_taps(x);
      const int64_t room = across.input - across.position(x) - across.span();
      run = columns.count == across.taps ? std::min(room / across.stride + 1, across.output - x) : 1;  // whole windows
      if (rows.count == 0 || columns.count == 0) {
        std::memset(to, 0, run * pixel_bytes);
        continue;
      }
      // A dilation or a stride that is never stepped over may be of any size.
      reducer.grid({lines, rows.count, columns.first_position * pixel_bytes, columns.count,
                    std::min(across.dilation, across.input) * pixel_bytes, channels, to,
                    averages ? static_cast<float>(rows.count * columns.count) : 1, run,
                    std::min(across.stride, across.input) * pixel_bytes});
    }
  }
};

}  // namespace

void plan(Planner& planner, const prim::Pool& pool) {
  const View& input = planner.dense_input(0);
  const auto [down, across] = slides(planner, pool.window);
  const int64_t channels = input.extents[3];
  planner.begin_layer(input, down, 0);
  const PoolStep step = {find_reducer(planner.kernels(), pool.reduction, input.type),
                         input.address,
                         planner.result().address,
                         down,
                         across,
                         input.extents[0],
                         channels,
                         channels * byte_size(input.type),
                         pool.reduction == prim::Reduction::kMean};
  planner.add_layer(step, step, std::min(down.taps, down.input) * static_cast<int64_t>(sizeof(std::byte*)));
}

}  // namespace weft::cpu
