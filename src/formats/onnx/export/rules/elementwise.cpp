// Arithmetic, comparisons, logic, activations, casts and matrix products.
#include <cmath>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

Rule comparison(std::string_view op) {
  return [op](const Step& s) { return test(op, s.inputs()); };
}

Rule logic(std::string_view op) {
  return [op](const Step& s) { return test(op, {s.truth(0), s.truth(1)}); };
}

/// For an operator whose options are attributes of the same names.
Rule with_options(std::string_view op) {
  return [op](const Step& s) {
    Attributes attributes;
    for (const OptionSpec& spec : s.op->options) attributes.emplace_back(spec.name, s.real(spec.name));
    return node(op, s.inputs(), attributes);
  };
}

/// Unlike exp(x) - 1, this doesn't cancel near 0.
Value exp_minus_one(const Step& s) {
  const Value x = widen(s.input());
  return node("Tanh", {x * like(x, 0.5)}) * (node("Exp", {x}) + like(x, 1));
}

Value choose(const Step& s) {
  const bool alike = s.held(1).type == s.held(2).type;
  return where(s.truth(0), alike ? s.held(1) : s.input(1), alike ? s.held(2) : s.input(2));
}

/// From a float to an integer, WebNN saturates and makes NaN 0, where ONNX defines nothing.
Value convert(const Step& s) {
  const DataType type = s.result().type;
  if (is_float(type) || !is_float(storage_of(s.held().type))) return s.held();
  const Value x = widen(s.input());
  const auto lowest = Number(-kInfinity).rounded_to(type).as<float>();
  const auto highest = Number(kInfinity).rounded_to(type).as<float>();
  // The largest value of a wide type rounds up to a float that it can't hold.
  const bool exact = byte_size(type) == 1;
  const Value within =
      clip(where(test("IsNaN", {x}), like(x, 0), x), lowest, exact ? highest : std::nextafterf(highest, 0));
  const Value y = cast(within, element_of(type));
  return exact ? y : where(test("GreaterOrEqual", {x, like(x, highest)}), like(y, kInfinity), y);
}

Value clamp(const Step& s) {
  // A bound that Clip isn't given is the largest finite value.
  const auto bound = [&](std::string_view name, Number none) {
    const Number given = s.has_option(name) ? s.number(name).rounded_to(s.result().type) : none;
    return std::isnan(given.as<double>()) ? none : given;
  };
  return clip(s.input(), bound("minValue", -kInfinity), bound("maxValue", kInfinity));
}

Value relu(const Step& s) {
  const Value x = s.input();
  return is_float(s.result().type) ? node("Relu", {x}) : node("Max", {x, like(x, 0)});
}

Value prelu(const Step& s) {
  if (is_float(s.result().type) && s.shape() == s.result().shape) return node("PRelu", s.inputs());
  const Value x = s.input();
  return where(test("Less", {x, like(x, 0)}), x * s.input(1), x);
}

Value linear(const Step& s) {
  const Value x = widen(s.input());
  return x * like(x, s.real("alpha")) + like(x, s.real("beta"));
}

Value gemm(const Step& s) {
  return node("Gemm", s.inputs(),
              {{"alpha", s.real("alpha")},
               {"beta", s.real("beta")},
               {"transA", s.flag("aTranspose")},
               {"transB", s.flag("bTranspose")}});
}

}  // namespace

Rules elementwise_rules() {
  return {
      {"abs", same_as("Abs")},
      {"atan", same_as("Atan")},
      {"ceil", same_as("Ceil")},
      {"cos", same_as("Cos")},
      {"erf", same_as("Erf")},
      {"exp", same_as("Exp")},
      {"expm1", exp_minus_one},
      {"floor", same_as("Floor")},
      {"log", same_as("Log")},
      {"neg", same_as("Neg")},
      {"reciprocal", same_as("Reciprocal")},
      {"roundEven", same_as("Round")},
      {"sign", same_as("Sign")},
      {"sin", same_as("Sin")},
      {"sqrt", same_as("Sqrt")},
      {"tan", same_as("Tan")},

      {"add", same_as("Add")},
      {"sub", same_as("Sub")},
      {"mul", same_as("Mul")},
      {"max", same_as("Max")},
      {"min", same_as("Min")},
      {"pow", same_as("Pow")},
      {"matmul", same_as("MatMul")},
      {"gemm", gemm},

      {"equal", comparison("Equal")},
      {"notEqual", [](const Step& s) { return test("Not", {test("Equal", s.inputs())}); }},
      {"greater", comparison("Greater")},
      {"greaterOrEqual", comparison("GreaterOrEqual")},
      {"lesser", comparison("Less")},
      {"lesserOrEqual", comparison("LessOrEqual")},
      {"isNaN", comparison("IsNaN")},
      {"isInfinite", comparison("IsInf")},
      {"logicalNot", [](const Step& s) { return test("Not", {s.truth(0)}); }},
      {"logicalAnd", logic("And")},
      {"logicalOr", logic("Or")},
      {"logicalXor", logic("Xor")},
      {"where", choose},
      {"cast", convert},

      {"clamp", clamp},
      {"elu", with_options("Elu")},
      {"gelu", same_as("Gelu")},
      {"hardSigmoid", with_options("HardSigmoid")},
      {"hardSwish", same_as("HardSwish")},
      {"leakyRelu", with_options("LeakyRelu")},
      {"linear", linear},
      {"prelu", prelu},
      {"relu", relu},
      {"sigmoid", same_as("Sigmoid")},
      {"softplus", same_as("Softplus")},
      {"softsign", same_as("Softsign")},
      {"tanh", same_as("Tanh")},
  };
}

}  // namespace weft::onnx::exporter
