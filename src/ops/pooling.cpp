#include "ops/table.h"
#include "ops/window.h"

namespace weft {
namespace {

using prim::Reduction;
using prim::Value;
using prim::Values;

Axes layout_order(const Call& call) { return relayout(call.choice("layout"), kChannelsLast); }

Shape window_size(const Call& call, const Shape& image) {
  return call.has_option("windowDimensions") ? call.sizes("windowDimensions") : image;
}

/// Whether the window is the whole image, which makes the pool a reduction, for which sizes need not be fixed.
bool is_global(const Call& call, const Shape& image) {
  return window_size(call, image) == image && call.sizes("padding") == Shape(4, 0) &&
         call.sizes("dilations") == Shape(2, 1);
}

Shape output_sizes(Check& check, const Shape& image, const Shape& window) {
  if (!check.has_option("outputSizes")) {
    const bool rounds_up = check.choice("outputShapeRounding") == "ceil";
    return slide_window(check, image, window, rounds_up ? Rounding::kCeil : Rounding::kFloor);
  }
  const Shape& sizes = check.list("outputSizes", 1, 2);
  const Shape up = slide_window(check, image, window, Rounding::kCeil);
  const Shape down = window_places(check, image, window, Rounding::kFloor);
  fixed_sizes(up, "the height and width that outputSizes must match");
  if (sizes != down && sizes != up) {
    fail("outputSizes is {}, but must be {} (rounded down) or {} (rounded up)", sizes, down, up);
  }
  return sizes;
}

Descriptors infer_pool(Check& check) {
  const Shape input = pick(check.input().shape, layout_order(check));
  const Shape image = {input[1], input[2]};
  if (check.has_option("windowDimensions")) check.list("windowDimensions", 1, 2);
  const Shape window = window_size(check, image);
  const Shape places = output_sizes(check, image, window);
  if (!is_global(check, image)) fixed_sizes(window, "the size of a padded or dilated window");
  return {{check.input().type, pick(Shape{input[0], places[0], places[1], input[3]}, inverse(layout_order(check)))}};
}

/// Pools `x`, which is laid out as the call's input is.
Value pool(const Lowering& call, Reduction reduction, const Value& x) {
  const Axes order = layout_order(call);
  const Value channels_last = transpose(x, order);
  const Shape image = {channels_last->shape()[1], channels_last->shape()[2]};
  const Shape result = pick(call.result().shape, order);
  const Value y =
      is_global(call, image)
          ? reduce(reduction, channels_last, {1, 2})
          : prim::pool(reduction, channels_last, make_window(call, window_size(call, image)), result[1], result[2]);
  return transpose(y, inverse(order));
}

Values lower_average_pool(const Lowering& call) { return {pool(call, Reduction::kMean, call.input())}; }

Values lower_max_pool(const Lowering& call) { return {pool(call, Reduction::kMax, call.input())}; }

Values lower_l2_pool(const Lowering& call) {
  const Value x = widen(call.input());
  return call.narrow(prim::map(prim::Opcode::kSqrt, {pool(call, Reduction::kSum, x * x)}));
}

}  // namespace

void add_pooling(Table& table) {
  const std::initializer_list<OptionSpec> options = {option("windowDimensions", OptionKind::kIntegers),
                                                     padding_option(),
                                                     strides_option(),
                                                     dilations_option(),
                                                     choice("layout", {"nchw", "nhwc"}),
                                                     choice("outputShapeRounding", {"floor", "ceil"}),
                                                     option("outputSizes", OptionKind::kIntegers)};
  table.add("averagePool2d", {{"input", kFloatTypes, {4, 4}}}, options, infer_pool, lower_average_pool);
  table.add("l2Pool2d", {{"input", kFloatTypes, {4, 4}}}, options, infer_pool, lower_l2_pool);
  table.add("maxPool2d", {{"input", kAnyType, {4, 4}}}, options, infer_pool, lower_max_pool);
}

}  // namespace weft
