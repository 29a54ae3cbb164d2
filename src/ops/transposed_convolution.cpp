// convTranspose2d. The outputs at one place within the stride, a phase, are an ordinary convolution with some of the
// filter's taps, so nothing is spent on the zeros that would otherwise go between the inputs.
#include <algorithm>
#include <array>
#include <numeric>

#include "core/arithmetic.h"
#include "ops/table.h"
#include "ops/window.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;
using enum Relation;

constexpr std::array kAxisNames = {"height", "width"};

Dim output_size(Check& check, size_t axis, const Dim& image, int64_t filter) {
  const Shape& padding = check.sizes("padding");
  const Dim& stride = check.sizes("strides")[axis];
  check.require(image, kAtLeast, 1, "the input's {}", kAxisNames[axis]);
  check.require(filter, kAtLeast, 1, "the filter's {}", kAxisNames[axis]);
  const Dim reached = (image - 1) * stride + (filter - 1) * check.sizes("dilations")[axis] + 1 - padding[2 * axis] -
                      padding[2 * axis + 1];
  if (check.has_option("outputSizes")) {
    const Dim& size = check.list("outputSizes", 1, 2)[axis];
    check.require(size, kAtLeast, reached, "outputSizes[{}]", axis);
    check.require(size, kAtMost, reached + stride - 1, "outputSizes[{}]", axis);
    return size;
  }
  const Dim& extra = check.sizes("outputPadding")[axis];
  check.require(extra, kAtMost, stride - 1, "with strides {}, outputPadding[{}]", check.sizes("strides"), axis);
  check.require(reached + extra, kAtLeast, 1, "with padding {}, the result's {}", padding, kAxisNames[axis]);
  return reached + extra;
}

Descriptors infer_conv_transpose2d(Check& check) {
  check.list("padding", 0, 4);
  check.list("strides", 1, 2);
  check.list("dilations", 1, 2);
  check.list("outputPadding", 0, 2);
  const Shape input = pick(check.input().shape, input_order(check));
  const Extents filter = pick(fixed_sizes(check.operand("filter").shape, "the filter's shape"), filter_order(check));
  const int64_t channels = fixed_sizes({input[3]}, "the input's channel count")[0];
  const int64_t groups = check.integer("groups");
  check.require(groups, kAtLeast, 1, "groups");
  check.require(filter[2], kEquals, channels, "the filter's input channel count");
  const Shape result = {input[0], output_size(check, 0, input[1], filter[0]),
                        output_size(check, 1, input[2], filter[1]), filter[3] * groups};
  check.require_shape("bias", {result[3]});
  return {{check.input().type, pick(result, inverse(input_order(check)))}};
}

struct Phase {
  int64_t place;  ///< Within the period.
  int64_t last_tap, tap_count;
  int64_t padding;  ///< Of its convolution. If negative, that many inputs are skipped.
};

/// One axis of the result, as a number of periods that each hold every phase once.
struct PhasedAxis {
  Dim periods;
  int64_t period;
  int64_t tap_step, dilation;
  std::vector<Phase> phases{};  ///< By place. Those that no tap reaches are left out.
};

/// Input i and tap k meet at output i * stride + k * dilation - padding.
PhasedAxis find_phases(const Call& call, size_t axis, int64_t taps, const Dim& size) {
  const int64_t stride = call.integers("strides")[axis];
  const int64_t dilation = call.integers("dilations")[axis];
  const int64_t common = std::gcd(stride, dilation);
  PhasedAxis phased = {ceil_div(size, Dim(stride)), std::min(stride, size.constant().value_or(stride)), stride / common,
                       dilation / common};
  for (int64_t tap = 0; tap < std::min(taps, phased.tap_step); ++tap) {
    const int64_t count = ceil_div(taps - tap, phased.tap_step);
    const int64_t last = tap + (count - 1) * phased.tap_step;
    const int64_t output = last * dilation - call.integers("padding")[2 * axis];
    const int64_t place = (output % stride + stride) % stride;
    if (place < phased.period) phased.phases.push_back({place, last, count, (output - place) / stride});
  }
  std::ranges::sort(phased.phases, {}, &Phase::place);
  return phased;
}

Value convolve_phase(Value x, Value filter, int64_t groups, const std::array<PhasedAxis, 2>& axes,
                     const std::array<Phase, 2>& phases) {
  prim::Window window;
  for (int axis = 0; axis < 2; ++axis) {
    const Phase& phase = phases[axis];
    const Dim size = x->shape()[axis + 1];
    const Dim skipped = phase.padding < 0 ? min(size, -phase.padding) : 0;
    x = slice_axis(x, axis + 1, skipped, size - skipped);
    filter = slice_axis(filter, axis, phase.last_tap, phase.tap_count, -axes[axis].tap_step);
    window.size[axis] = phase.tap_count;
    window.dilations[axis] = axes[axis].dilation;
    window.padding[axis] = std::max<int64_t>(phase.padding, 0);
  }
  return conv(x, filter, window, groups, axes[0].periods, axes[1].periods);
}

/// Merges the phases of `axis`, whose values `compute` gives with the shape `shape`, and cuts the result to `size`.
template <typename Compute>
Value interleave(const PhasedAxis& phased, int axis, Shape shape, const Dim& size, Compute compute) {
  Shape split = shape;
  split.insert(split.begin() + axis + 1, 1);
  Values parts;
  int64_t filled = 0;
  const auto fill_with_zeros = [&](int64_t end) {
    Shape gap = split;
    gap[axis + 1] = end - filled;
    if (end > filled) parts.push_back(expand(prim::literal(DataType::kFloat32, 0), gap));
  };
  for (const Phase& phase : phased.phases) {
    fill_with_zeros(phase.place);
    parts.push_back(reshape(compute(phase), split));
    filled = phase.place + 1;
  }
  fill_with_zeros(phased.period);
  shape[axis] = shape[axis] * phased.period;
  return slice_axis(reshape(concat(parts, axis + 1), shape), axis, 0, size);
}

/// From [height, width, inputs, outputs / groups] to what a convolution takes, [height, width, inputs / groups,
/// outputs].
Value regroup(const Value& filter, int64_t groups) {
  if (groups == 1) return filter;
  const Shape& shape = filter->shape();
  const Dim inputs = floor_div(shape[2], groups);
  // The specification and its tests accept such a call, though they give it no meaning, so the shape rule lets it pass.
  if (inputs * groups != shape[2])
    fail(ErrorCode::kNotSupported, "groups is {}, but must divide the {} input channels", groups, shape[2]);
  return reshape(transpose(reshape(filter, {shape[0], shape[1], groups, inputs, shape[3]}), {0, 1, 3, 2, 4}),
                 {shape[0], shape[1], inputs, groups * shape[3]});
}

Values lower_conv_transpose2d(const Lowering& call) {
  const int64_t groups = call.integer("groups");
  const Value x = transpose(widen(call.input()), input_order(call));
  const Value filter = regroup(transpose(widen(call.operand("filter")), filter_order(call)), groups);
  const Shape result = pick(call.result().shape, input_order(call));
  const Extents taps = evaluate(filter->shape(), {});
  const std::array axes = {find_phases(call, 0, taps[0], result[1]), find_phases(call, 1, taps[1], result[2])};
  const auto rows_of = [&](const Phase& row) {
    return interleave(axes[1], 2, {result[0], axes[0].periods, axes[1].periods, result[3]}, result[2],
                      [&](const Phase& column) { return convolve_phase(x, filter, groups, axes, {row, column}); });
  };
  Value y = interleave(axes[0], 1, {result[0], axes[0].periods, result[2], result[3]}, result[1], rows_of);
  if (const Value& bias = call.operand("bias")) y = y + widen(bias);
  return call.narrow(transpose(y, inverse(input_order(call))));
}

}  // namespace

void add_transposed_convolution(Table& table) {
  using enum OptionKind;
  table.add(
      "convTranspose2d",
      {{"input", kFloatTypes, {4, 4}},
       {"filter", kFloatTypes, {4, 4}, "input"},
       optional_operand("bias", {1, 1}, "input")},
      {option("padding", kIntegers, Shape(4, 0)), strides_option(), dilations_option(),
       option("outputPadding", kIntegers, Shape(2, 0)), option("outputSizes", kSizes), option("groups", kUnsigned, 1),
       choice("inputLayout", {"nchw", "nhwc"}), choice("filterLayout", {"iohw", "hwoi", "ohwi"})},
      infer_conv_transpose2d, lower_conv_transpose2d);
}

}  // namespace weft
