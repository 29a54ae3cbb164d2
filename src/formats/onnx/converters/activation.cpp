// Activation functions.
#include <cmath>
#include <numbers>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/converters/positions.h"
#include "formats/onnx/converters/probabilities.h"

namespace weft::onnx {
namespace {

Converter with_alpha(std::string_view op, float fallback) {
  return [=](Node& n) { return n.call(op, {n.input(0)}, {{"alpha", n.real("alpha", fallback)}}); };
}

Value hard_sigmoid(Node& n) {
  return n.call("hardSigmoid", {n.input(0)}, {{"alpha", n.real("alpha", 0.2F)}, {"beta", n.real("beta", 0.5F)}});
}

Value selu(Node& n) {
  const Value elu = n.call("elu", {n.input(0)}, {{"alpha", n.real("alpha", 1.67326319217681884765625F)}});
  return n.call_with("mul", elu, n.real("gamma", 1.05070102214813232421875F));
}

Value celu(Node& n) {
  const double alpha = n.real("alpha", 1);
  if (alpha <= 0) fail(ErrorCode::kNotSupported, "alpha = {} is not supported; it must be positive", alpha);
  return n.call_with("mul", n.call("elu", {n.call_with("div", n.input(0), alpha)}), alpha);
}

Value gelu(Node& n) { return gelu_of(n, n.input(0), n.choice("approximate", {"none", "tanh"}) == "tanh"); }

Value mish(Node& n) { return n.call("mul", {n.input(0), n.call("tanh", {n.call("softplus", {n.input(0)})})}); }

Value swish(Node& n) { return swish_of(n, n.input(0), n.real("alpha", 1)); }

Value thresholded_relu(Node& n) {
  const Value& x = n.input(0);
  return n.call("where", {n.call_with("greater", x, n.real("alpha", 1)), x, n.scalar(x.type, 0)});
}

Value shrink(Node& n) {
  const Value x = n.cast(n.input(0), DataType::kFloat32);
  const double bias = n.real("bias", 0);
  const double lambda = n.real("lambd", 0.5F);
  const Value above =
      n.call("where", {n.call_with("greater", x, lambda), n.call_with("sub", x, bias), n.scalar(x.type, 0)});
  return n.cast(n.call("where", {n.call_with("lesser", x, -lambda), n.call_with("add", x, bias), above}),
                n.input(0).type);
}

std::optional<Value> clip_bound(Node& n, std::string_view attribute, size_t index) {
  if (const std::optional<float> bound = n.attribute<float>(attribute)) return n.scalar(n.input(0).type, *bound);
  return n.optional_input(index) ? std::optional(n.reshape(n.input(index), {})) : std::nullopt;
}

Value clip(Node& n) {
  Value x = n.input(0);
  const std::optional<Value> low = clip_bound(n, "min", 1);
  const std::optional<Value> high = clip_bound(n, "max", 2);
  if (low && low->constant && high && high->constant && is_float(x.type)) {
    const Number min = low->constant->at(0);
    const Number max = high->constant->at(0);
    if (min.as<double>() <= max.as<double>()) return n.call("clamp", {x}, {{"minValue", min}, {"maxValue", max}});
  }
  if (low) x = n.call("max", {x, low});
  return high ? n.call("min", {x, high}) : x;
}

Value softmax_along(Node& n, const Value& x, int axis) { return n.call("softmax", {x}, {{"axis", axis}}); }

Value hardmax_along(Node& n, const Value& x, int axis) {
  const Value first =
      n.call("argMax", {x}, {{"axis", axis}, {"keepDimensions", true}, {"outputDataType", DataType::kInt64}});
  return n.cast(n.call("equal", {first, count_up(n, x.shape[axis], x.rank() - axis)}), x.type);
}

/// Before opset 13 these operators took `axis` and all later axes as one.
Converter softmax_like(Value (*apply)(Node&, const Value&, int)) {
  return [apply](Node& n) {
    const Value& x = n.input(0);
    const bool flattens = n.opset() < 13;
    const int axis = normalize_axis(n.integer("axis", flattens ? 1 : -1), x.rank());
    if (!flattens) return apply(n, x, axis);
    const Shape flat = concatenated(pick(x.shape, axis_range(0, axis)), {count_between(x.shape, axis, x.rank())});
    return n.reshape(apply(n, n.reshape(x, flat), axis), x.shape);
  };
}

}  // namespace

Value gelu_of(Node& n, const Value& x, bool approximates) {
  if (!approximates) return n.call("gelu", {x});
  // (1 + tanh(u)) / 2 is sigmoid(2u), which keeps its accuracy in the negative tail.
  const double scale = 2 * std::sqrt(2 / std::numbers::pi);
  const Value wide = n.cast(x, DataType::kFloat32);
  const Value factor = n.call("linear", {n.call("mul", {wide, wide})}, {{"alpha", 0.044715 * scale}, {"beta", scale}});
  return n.cast(n.call("mul", {wide, n.call("sigmoid", {n.call("mul", {wide, factor})})}), x.type);
}

Value swish_of(Node& n, const Value& x, double alpha) {
  return n.call("mul", {x, n.call("sigmoid", {alpha == 1 ? x : n.call_with("mul", x, alpha)})});
}

Converters activation_converters() {
  return {
      {"Celu", celu},
      {"Clip", clip},
      {"Elu", with_alpha("elu", 1)},
      {"Gelu", gelu},
      {"HardSigmoid", hard_sigmoid},
      {"HardSwish", unary("hardSwish")},
      {"Hardmax", softmax_like(hardmax_along)},
      {"LeakyRelu", with_alpha("leakyRelu", 0.01F)},
      {"LogSoftmax", softmax_like(log_softmax_along)},
      {"Mish", mish},
      {"PRelu", [](Node& n) { return n.call("prelu", {n.input(0), n.input(1)}); }},
      {"Relu", unary("relu")},
      {"Selu", selu},
      {"Shrink", shrink},
      {"Sigmoid", unary("sigmoid")},
      {"Softmax", softmax_like(softmax_along)},
      {"Softplus", unary("softplus")},
      {"Softsign", unary("softsign")},
      {"Swish", swish},
      {"Tanh", unary("tanh")},
      {"ThresholdedRelu", thresholded_relu},
  };
}

}  // namespace weft::onnx
