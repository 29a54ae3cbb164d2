#include "backends/cpu/steps/convolution.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/steps/product.h"
#include "backends/cpu/steps/steps.h"
#include "backends/cpu/steps/weights.h"
#include "primitives/build.h"

namespace weft::cpu {

namespace {

View with_side_padding(Planner& planner, Slide& across) {
  const int64_t width = std::max(across.input, across.position(across.output - 1, across.taps)) + across.padding;
  if (width == across.input) return planner.dense_input(0);
  Extents extents = planner.input(0).extents;
  extents[2] = across.input = width;
  View padded = planner.temporary(DataType::kFloat32, extents);
  add_padded_copy(planner, planner.input(0), {0, 0, std::exchange(across.padding, 0), 0}, 0, padded);
  return padded;
}

}  // namespace

WindowReader read_windows(Planner& planner, const View& image, const Slide& down, const Slide& across,
                          int64_t segment) {
  const Tensor zeros(DataType::kFloat32, {segment});
  std::ranges::fill(zeros.elements<float>(), 0);
  return {image.address, planner.constant(zeros).address, down, across, image.extents[3]};
}

void WindowReader::operator()(const Frame& frame, int64_t first, int64_t count, const float** table) const {
  const float* padding = frame.at<float>(zeros);
  const int64_t stride = across.stride;
  const int64_t step = stride * channels;
  for (int64_t done = 0; done < count;) {
    const int64_t row = (first + done) / across.output;
    const int64_t first_x = (first + done) % across.output;
    const int64_t run = std::min(across.output - first_x, count - done);
    const float** entries = table + done;
    for (int64_t tap_y = 0; tap_y < down.taps; ++tap_y) {
      const int64_t y = down.position(row % down.output, tap_y);
      const int64_t width = down.is_inside(y) ? across.input : 0;
      const float* line =
          width > 0 ? frame.line(image, row / down.output * down.input + y, across.input * channels) : nullptr;
      for (int64_t tap_x = 0; tap_x < across.taps; ++tap_x, entries += count) {
        int64_t x = across.position(first_x, tap_x);
        int64_t i = 0;
        int64_t end = run;
        for (; i < end && x < 0; ++i, x += stride) entries[i] = padding;
        for (; i < end && x + (end - 1 - i) * stride >= width; --end) entries[end - 1] = padding;
        for (int64_t offset = x * channels; i < end; ++i, offset += step) entries[i] = line + offset;
      }
    }
    done += run;
  }
}

void plan(Planner& planner, const DirectConvolution& direct) {
  const prim::Conv& conv = direct.conv;
  if (!direct.encoding.narrowed && !direct.encoding.is_compressed() && plan_as_winograd(planner, conv)) return;
  const View& filter = planner.dense_input(1);
  const int64_t channels = planner.input(0).extents[3] / conv.groups;
  const int64_t columns = planner.extents()[3] / conv.groups;
  auto [down, across] = slides(planner, conv.window);

  // With few channels, as in a network's first layer, a pixel makes too short a segment. Once the padding at the
  // sides is really there, a whole row of the window is one.
  constexpr int64_t kFewChannels = 16;
  const bool merges = conv.groups == 1 && channels < kFewChannels && across.taps > 1 && across.dilation == 1;
  const View image = merges ? with_side_padding(planner, across) : planner.dense_input(0);
  const int64_t depth = merges ? channels * std::exchange(across.taps, 1) : channels;

  Product::Parts parts;
  for (int64_t g = 0; g < conv.groups; ++g) parts.push_back({g * channels, g * filter.extents[1], 0, g * columns});
  planner.begin_layer(image, down, byte_size(filter.type, filter.extents));
  add_product(planner, {planner.extents()[0] * down.output * across.output, down.taps * across.taps, depth, columns,
                        std::move(parts), read_windows(planner, image, down, across, depth * conv.groups),
                        direct.encoding, across.output});
}

prim::Value direct_convolution(const prim::Value& node, const Machine& machine) {
  const prim::Conv& conv = *node->as<prim::Conv>();
  const Shape& shape = node->input(1)->shape();
  const Shape by_group = {shape[0], shape[1], shape[2], conv.groups, floor_div(shape[3], conv.groups)};
  const prim::Value filters = prim::transpose(prim::reshape(node->input(1), by_group), {3, 0, 1, 2, 4});
  Weights weights = pack_weights(node, filters, 1, machine);
  // Winograd's way saves more time than float16 saves memory.
  if (weights.encoding.is_compressed() && suits_winograd(conv, shape[2].evaluate({})))
    weights = {{}, {pack(filters, 1, *machine.kernels)}};
  return replace(node, DirectConvolution{conv, weights.encoding}, concatenated({node->input(0)}, weights.inputs));
}

prim::Value select_convolution(const prim::Value& node, const Machine& machine) {
  if (prim::Value depthwise = depthwise_convolution(node, machine)) return depthwise;
  if (prim::Value winograd = winograd_convolution(node, machine)) return winograd;
  return direct_convolution(node, machine);
}

}  // namespace weft::cpu
