#include <utility>

#include "backends/cpu/steps/convolution.h"
#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

struct DepthwiseStep {
  void (*kernel)(const DepthwiseRow&);
  Address image, filter;
  Slide down, across;
  int64_t batch;
  Epilogue epilogue;

  void operator()(const Frame& frame) const {
    const int64_t cost = across.output * epilogue.columns() * ceil_div(down.taps * across.taps, 4);
    frame.parallel_ranges(batch * down.output, cost,
                          [&](int64_t first, int64_t end, std::byte* scratch) { (*this)(frame, first, end, scratch); });
  }

  void operator()(const Frame& frame, int64_t first, int64_t end, std::byte* scratch) const {
    for (int64_t row = first; row < end; ++row) convolve_row(frame, row, scratch);
  }

  void convolve_row(const Frame& frame, int64_t row, std::byte* scratch) const {
    const int64_t channels = epilogue.columns();
    auto** lines = reinterpret_cast<const float**>(scratch + epilogue.scratch_bytes());
    for (int64_t tap = 0; tap < down.taps; ++tap) {
      const int64_t y = down.position(row % down.output, tap);
      const int64_t line = row / down.output * down.input + y;
      lines[tap] = down.is_inside(y) ? frame.line(image, line, across.input * channels) : nullptr;
    }
    const int64_t pixel = row * across.output;
    kernel({lines, across.input, frame.at<float>(filter), down.taps, across.taps, across.stride, across.dilation,
            across.padding, epilogue.result(frame, pixel), across.output, channels, epilogue.finish(frame, pixel)});
    epilogue.complete(frame, pixel, across.output, 0, channels, scratch);
  }
};

}  // namespace

void plan(Planner& planner, const DepthwiseConvolution& depthwise) {
  const auto [down, across] = slides(planner, depthwise.window);
  const View& image = planner.dense_input(0);
  const View& filter = planner.dense_input(1);
  planner.begin_layer(image, down, byte_size(filter.type, filter.extents));
  const DepthwiseStep step = {planner.kernels().depthwise,
                              image.address,
                              filter.address,
                              down,
                              across,
                              planner.extents()[0],
                              Epilogue(planner, Epilogue::Host::kInPlace)};
  const int64_t scratch_bytes = step.epilogue.scratch_bytes() + down.taps * static_cast<int64_t>(sizeof(float*));
  planner.add_layer(step, step, scratch_bytes);
}

prim::Value depthwise_convolution(const prim::Value& node) {
  const prim::Conv& conv = *node->as<prim::Conv>();
  const Shape& filter = node->input(1)->shape();
  if (filter[2] != 1 || filter[3] != conv.groups) return nullptr;
  return replace(node, DepthwiseConvolution{conv.window}, {node->input(0), node->input(1)});
}

}  // namespace weft::cpu
