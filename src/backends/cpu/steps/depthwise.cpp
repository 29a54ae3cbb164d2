#include <utility>

#include "backends/cpu/steps/convolution.h"
#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/steps.h"
#include "primitives/build.h"

namespace weft::cpu {
namespace {

/// It goes through a band of lines some channels at a time, so that the lines under two windows, and the results
/// that the epilogue reads, are still in the first-level cache.
struct DepthwiseStep {
  static constexpr int64_t kChannels = 64;
  static constexpr int64_t kBandPixels = 64;

  void (*kernel)(const DepthwiseBand&);
  Address image, filter, poison;
  Slide down, across;
  int64_t batch, group;
  Epilogue epilogue;

  [[nodiscard]] int64_t band() const { return ceil_div(kBandPixels, across.output); }
  [[nodiscard]] int64_t scratch_bytes() const {
    return epilogue.scratch_bytes() + band() * down.taps * static_cast<int64_t>(sizeof(float*));
  }

  // Like a product, it is divided along its longer side, so that a thread mostly reads what it has just written.
  void operator()(const Frame& frame) const {
    const int64_t lines = batch * down.output;
    const int64_t channels = epilogue.columns();
    const int64_t cost = across.output * ceil_div(down.taps * across.taps * group, 4);
    const bool by_channels = channels > std::max(lines * across.output, 2 * kChannels);
    frame.parallel_ranges(by_channels ? ceil_div(channels, kChannels) : lines,
                          cost * (by_channels ? lines * kChannels : channels),
                          [&](int64_t first, int64_t end, std::byte* scratch) {
                            if (!by_channels) return (*this)(frame, first, end, scratch);
                            convolve(frame, 0, lines, first * kChannels, std::min(end * kChannels, channels), scratch);
                          });
  }

  void operator()(const Frame& frame, int64_t first, int64_t end, std::byte* scratch) const {
    convolve(frame, first, end, 0, epilogue.columns(), scratch);
  }

  void convolve(const Frame& frame, int64_t first, int64_t end, int64_t first_channel, int64_t end_channel,
                std::byte* scratch) const {
    const int64_t stride = epilogue.columns();
    auto** lines = reinterpret_cast<const float**>(scratch + epilogue.scratch_bytes());
    for (const int64_t most_rows = band(); first < end; first += most_rows) {
      const int64_t rows = std::min(most_rows, end - first);
      for (int64_t row = 0; row < rows; ++row) {
        find_lines(frame, image, down, across.input * stride, first + row, lines + row * down.taps);
      }
      const int64_t pixel = first * across.output;
      for (int64_t channel = first_channel; channel < end_channel; channel += kChannels) {
        const int64_t channels = std::min(kChannels, end_channel - channel);
        kernel({lines, rows, across.input, stride, channel, channels, group, frame.at<float>(filter) + channel,
                *frame.at<float>(poison) == 0, down.taps, across.taps, across.stride, across.dilation, across.padding,
                epilogue.result(frame, pixel, channel), across.output, epilogue.finish(frame, pixel, channel)});
        epilogue.complete(frame, pixel, rows * across.output, channel, channels, scratch);
      }
    }
  }
};

}  // namespace

void plan(Planner& planner, const DepthwiseConvolution& depthwise) {
  const auto [down, across] = slides(planner, depthwise.window);
  const View& image = planner.dense_input(0);
  const View& filter = planner.dense_input(1);
  const Address poison = planner.input(2).address;
  planner.begin_layer(image, down, byte_size(filter.type, filter.extents));
  const DepthwiseStep step = {planner.kernels().depthwise,
                              image.address,
                              filter.address,
                              poison,
                              down,
                              across,
                              planner.extents()[0],
                              filter.extents[2],
                              Epilogue(planner, {.finishes = true, .writes_once = true})};
  planner.add_layer(step, step, step.scratch_bytes());
}

prim::Value depthwise_convolution(const prim::Value& node, const Machine& machine) {
  const prim::Conv& conv = *node->as<prim::Conv>();
  const prim::Value& filter = node->input(1);
  const int64_t group = filter->shape()[2].constant().value_or(0);
  const bool suits = group == 1 || (group > 1 && conv.groups > 1 && machine.kernels->lanes % group == 0);
  if (!suits || filter->shape()[3] != conv.groups * group) return nullptr;
  const prim::Value poison = prim::reduce(prim::Reduction::kSum, filter * 0.0, {0, 1, 2, 3});
  return replace(node, DepthwiseConvolution{conv.window}, {node->input(0), filter, poison});
}

}  // namespace weft::cpu
