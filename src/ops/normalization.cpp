#include <algorithm>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

/// The shape rule of a normalization whose other operands all run along `axes` of the input.
Descriptors with_parameters_along(Check& check, const Axes& axes) {
  const Shape shape = pick(check.input().shape, axes);
  for (const OperandSpec& spec : std::span(check.op->operands).subspan(1)) check.require_shape(spec.name, shape);
  return like_input(check);
}

/// Arranges a parameter whose axes stand for `axes` of `x`, in that order, so that it broadcasts against `x`.
Value align(const Value& parameter, const Axes& axes, const Value& x) {
  Axes ascending = axis_range(0, parameter->rank());
  std::ranges::sort(ascending, {}, [&](int i) { return axes[i]; });
  Shape shape(x->rank(), 1);
  for (const int axis : axes) shape[axis] = x->shape()[axis];
  return reshape(transpose(widen(parameter), ascending), shape);
}

Value add_bias(const Lowering& call, const Value& x, const Axes& axes) {
  const Value& bias = call.operand("bias");
  return bias ? x + align(bias, axes, x) : x;
}

Values normalize_and_scale(const Lowering& call, const Axes& normalized_axes, const Axes& parameter_axes) {
  Value y = normalize(widen(call.input()), normalized_axes, call.real("epsilon"));
  if (const Value& scale = call.operand("scale")) y = y * align(scale, parameter_axes, y);
  return call.narrow(add_bias(call, y, parameter_axes));
}

Descriptors infer_batch(Check& check) { return with_parameters_along(check, {check.axis()}); }

Values lower_batch(const Lowering& call) {
  const Axes axes = {call.axis()};
  const Value x = widen(call.input());
  const Value deviation = prim::map(prim::Opcode::kSqrt, {widen(call.operand("variance")) + call.real("epsilon")});
  const Value& scale = call.operand("scale");
  const Value factor = scale ? widen(scale) / deviation : 1.0 / deviation;
  return call.narrow(add_bias(call, (x - align(call.operand("mean"), axes, x)) * align(factor, axes, x), axes));
}

int channel_axis(const Call& call) { return call.choice("layout") == "nchw" ? 1 : 3; }

Descriptors infer_instance(Check& check) { return with_parameters_along(check, {channel_axis(check)}); }

Values lower_instance(const Lowering& call) {
  const int channels = channel_axis(call);
  return normalize_and_scale(call, other_axes({0, channels}, 4), {channels});
}

Descriptors infer_layer_normalization(Check& check) {
  return with_parameters_along(check, check.distinct_axes("axes", axis_range(1, check.input().rank())));
}

Values lower_layer_normalization(const Lowering& call) {
  const Axes axes = call.axes_or("axes", axis_range(1, call.input()->rank()));
  return normalize_and_scale(call, axes, axes);
}

}  // namespace

void add_normalization(Table& table) {
  constexpr RankRange kVector = {1, 1};
  constexpr OperandSpec kScale = optional_operand("scale", kVector, "input");
  constexpr OperandSpec kBias = optional_operand("bias", kVector, "input");
  const OptionSpec epsilon = option("epsilon", OptionKind::kDouble, 1e-5);
  table.add("batchNormalization",
            {{"input", kFloatTypes, {.min = 1}},
             {"mean", kFloatTypes, kVector, "input"},
             {"variance", kFloatTypes, kVector, "input"},
             kScale,
             kBias},
            {option("axis", OptionKind::kUnsigned, 1), epsilon}, infer_batch, lower_batch);
  table.add("instanceNormalization", {{"input", kFloatTypes, {4, 4}}, kScale, kBias},
            {epsilon, choice("layout", {"nchw", "nhwc"})}, infer_instance, lower_instance);
  table.add("layerNormalization",
            {{"input", kFloatTypes}, optional_operand("scale", {}, "input"), optional_operand("bias", {}, "input")},
            {option("axes", OptionKind::kIntegers), epsilon}, infer_layer_normalization, lower_layer_normalization);
}

}  // namespace weft
