#include <cmath>
#include <tuple>
#include <type_traits>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;
using enum prim::Opcode;

/// A bound is cast to the data's type. As a float NaN bounds nothing, but as an integer it is 0.
bool has_bound(const Call& call, std::string_view name, DataType type) {
  return call.has_option(name) && !std::isnan(call.number(name).rounded_to(type).as<double>());
}

Descriptors infer_clamp(Check& check) {
  const DataType type = check.input().type;
  if (has_bound(check, "minValue", type) && has_bound(check, "maxValue", type)) {
    const Number low = check.number("minValue").rounded_to(type);
    const Number high = check.number("maxValue").rounded_to(type);
    const bool crossed = with_type(type, [&]<typename T>(T) {
      using Exact = std::conditional_t<std::is_integral_v<T>, T, double>;
      return low.as<Exact>() > high.as<Exact>();
    });
    if (crossed) fail("minValue is {}, but must be at most maxValue, {}", low, high);
  }
  return like_input(check);
}

Values lower_clamp(const Lowering& call) {
  Value x = call.input();
  if (has_bound(call, "minValue", x->type())) x = maximum(x, call.number("minValue"));
  if (has_bound(call, "maxValue", x->type())) x = minimum(x, call.number("maxValue"));
  return {x};
}

Values lower_relu(const Lowering& call) { return {maximum(call.input(), 0.0)}; }

Value where_negative(const Value& x, const Value& replacement) { return where(map(kLess, x, 0.0), replacement, x); }

Values lower_elu(const Lowering& call) {
  const Value x = widen(call.input());
  return call.narrow(where_negative(x, prim::map(kExpm1, {x}) * call.real("alpha")));
}

Values lower_leaky_relu(const Lowering& call) {
  const Value x = widen(call.input());
  return call.narrow(where_negative(x, x * call.real("alpha")));
}

Values lower_prelu(const Lowering& call) {
  const Value x = widen(call.input());
  return call.narrow(where_negative(x, x * widen(call.operand("slope"))));
}

Value linear(const Lowering& call) { return widen(call.input()) * call.real("alpha") + call.real("beta"); }

Values lower_linear(const Lowering& call) { return call.narrow(linear(call)); }

Values lower_hard_sigmoid(const Lowering& call) { return call.narrow(minimum(maximum(linear(call), 0.0), 1.0)); }

Values lower_hard_swish(const Lowering& call) {
  const Value x = widen(call.input());
  // Dividing first keeps the product from overflowing.
  return call.narrow(x * (minimum(maximum(x + 3.0, 0.0), 6.0) / 6.0));
}

Values lower_softsign(const Lowering& call) {
  const Value x = widen(call.input());
  return call.narrow(x / (prim::map(kAbs, {x}) + 1.0));
}

Descriptors infer_softmax(Check& check) {
  std::ignore = check.axis();
  return like_input(check);
}

Values lower_softmax(const Lowering& call) { return {softmax(call.input(), call.axis())}; }

}  // namespace

void add_activations(Table& table) {
  const auto activation = [&](std::string_view name, std::initializer_list<OptionSpec> options,
                              decltype(Operator::lower) lower) {
    table.add(name, {{"input", kFloatTypes}}, options, like_input, lower);
  };
  const auto alpha = [](double fallback) { return option("alpha", OptionKind::kDouble, fallback); };
  const auto beta = [](double fallback) { return option("beta", OptionKind::kDouble, fallback); };
  activation("elu", {alpha(1)}, lower_elu);
  activation("gelu", {}, lower_to<kGelu>);
  activation("hardSigmoid", {alpha(0.2), beta(0.5)}, lower_hard_sigmoid);
  activation("hardSwish", {}, lower_hard_swish);
  activation("leakyRelu", {alpha(0.01)}, lower_leaky_relu);
  activation("linear", {alpha(1), beta(0)}, lower_linear);
  activation("sigmoid", {}, lower_to<kSigmoid>);
  activation("softplus", {}, lower_to<kSoftplus>);
  activation("softsign", {}, lower_softsign);
  activation("tanh", {}, lower_to<kTanh>);

  table.add("clamp", {{"input"}}, {option("minValue", OptionKind::kNumber), option("maxValue", OptionKind::kNumber)},
            infer_clamp, lower_clamp);
  table.add("relu", {{"input", kSignedTypes}}, {}, like_input, lower_relu);
  table.add("prelu", {{"input", kSignedTypes}, {"slope", kSignedTypes, {}, "input"}}, {}, like_broadcast, lower_prelu);
  table.add("softmax", {{"input", kFloatTypes, {.min = 1}}}, {positional("axis", OptionKind::kUnsigned)}, infer_softmax,
            lower_softmax);
}

}  // namespace weft
