#include "ops/table.h"
#include "ops/window.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

Descriptors infer_conv2d(Check& check) {
  const Shape input = pick(check.input().shape, input_order(check));
  const Extents filter = pick(fixed_sizes(check.operand("filter").shape, "the filter's shape"), filter_order(check));
  const int64_t channels = fixed_sizes({input[3]}, "the input's channel count")[0];
  const int64_t outputs = filter[3];
  const int64_t groups = check.integer("groups");
  check.require(groups, Relation::kAtLeast, 1, "groups");
  if (channels % groups != 0 || outputs % groups != 0) {
    fail("groups is {}, but must divide both the {} input channels and the {} output channels", groups, channels,
         outputs);
  }
  check.require(filter[2], Relation::kEquals, channels / groups,
                "for {} input channels with groups = {}, the filter's input channel count", channels, groups);
  check.require_shape("bias", {outputs});
  const Shape places = slide_window(check, {input[1], input[2]}, {filter[0], filter[1]}, Rounding::kFloor);
  return {{check.input().type, pick(Shape{input[0], places[0], places[1], outputs}, inverse(input_order(check)))}};
}

Values lower_conv2d(const Lowering& call) {
  const Axes order = input_order(call);
  const Value x = transpose(widen(call.input()), order);
  const Value filter = transpose(widen(call.operand("filter")), filter_order(call));
  const Shape result = pick(call.result().shape, order);
  const prim::Window window = make_window(call, {filter->shape()[0], filter->shape()[1]});
  Value y = conv(x, filter, window, call.integer("groups"), result[1], result[2]);
  if (const Value& bias = call.operand("bias")) y = y + widen(bias);
  return call.narrow(transpose(y, inverse(order)));
}

}  // namespace

void add_convolution(Table& table) {
  table.add("conv2d",
            {{"input", kFloatTypes, {4, 4}},
             {"filter", kFloatTypes, {4, 4}, "input"},
             optional_operand("bias", {1, 1}, "input")},
            {padding_option(), strides_option(), dilations_option(), option("groups", OptionKind::kUnsigned, 1),
             choice("inputLayout", {"nchw", "nhwc"}), choice("filterLayout", {"oihw", "hwio", "ohwi", "ihwo"})},
            infer_conv2d, lower_conv2d);
}

}  // namespace weft
