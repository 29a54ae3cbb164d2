// Arithmetic, comparisons and logic.
#include <limits>

#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

Converter binary(std::string_view op) {
  return [op](Node& n) { return n.call(op, {n.input(0), n.input(1)}); };
}

Converter predicate(std::string_view op) {
  return [op](Node& n) { return as_bool(n.call(op, n.inputs())); };
}

Value accumulate(Node& n, std::string_view op) {
  std::optional<Value> total;
  for (const auto& operand : n.inputs()) total = total ? n.call(op, {total, operand}) : operand;
  return *total;
}

Converter variadic(std::string_view op) {
  return [op](Node& n) { return accumulate(n, op); };
}

Value mean(Node& n) { return n.call_with("div", accumulate(n, "add"), n.inputs().size()); }

Value pow(Node& n) {
  const Value& base = n.input(0);
  const Value& exponent = n.input(1);
  const bool is_whole = !is_float(exponent.type) || exponent.elements;
  if (!is_float(base.type) && !is_whole) {
    fail(ErrorCode::kNotSupported, "an {} base with a {} exponent is not supported", base.type, exponent.type);
  }
  const DataType common = is_float(base.type) && base.type != exponent.type ? DataType::kFloat32 : base.type;
  return n.cast(n.call("pow", {n.cast(base, common), n.cast(exponent, common)}), base.type);
}

Value mod(Node& n) {
  const Value& a = n.input(0);
  const Value& b = n.input(1);
  if (is_float(a.type)) fail(ErrorCode::kNotSupported, "{} operands are not supported; integers are", a.type);
  const Value quotient = n.call("div", {a, b});
  const bool has_dividends_sign = n.flag("fmod");
  if (!has_dividends_sign) {
    const auto rule = [](const Shape& x) { return x[0] - floor_div(x[0], x[1]) * x[1]; };
    if (const std::optional<Value> known = n.fold_elements(rule, {a, b}, quotient)) return *known;
  }
  Value remainder = n.call("sub", {a, n.call("mul", {quotient, b})});
  if (has_dividends_sign) return remainder;
  const Value signs_differ = n.call("logicalXor", {n.call_with("lesser", remainder, 0), n.call_with("lesser", b, 0)});
  const Value needs_shift = n.call("logicalAnd", {signs_differ, n.call_with("notEqual", remainder, 0)});
  return n.call("where", {needs_shift, n.call("add", {remainder, b}), remainder});
}

Value abs(Node& n) {
  const Value& x = n.input(0);
  return kSignedTypes.contains(x.type) ? n.call("abs", {x}) : x;
}

Value is_inf(Node& n) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Value& x = n.input(0);
  const bool positive = n.flag("detect_positive", true);
  const bool negative = n.flag("detect_negative", true);
  if (positive && negative) return as_bool(n.call("isInfinite", {x}));
  if (!positive && !negative) return as_bool(n.expand(n.scalar(DataType::kUint8, 0), x.shape));
  return as_bool(n.call_with("equal", x, positive ? kInfinity : -kInfinity));
}

Value where(Node& n) { return n.call("where", {n.input(0), n.input(1), n.input(2)}); }

Values dropout(Node& n) {
  n.ignore("ratio");
  n.ignore("seed");
  const bool is_training = n.optional_input(2) && n.number_input(2).as<double>() != 0;
  if (is_training && (!n.optional_input(1) || n.number_input(1).as<double>() != 0)) {
    fail(ErrorCode::kNotSupported, "training_mode is not supported");
  }
  const Value& x = n.input(0);
  const bool has_bool_mask = n.opset() >= 10;
  return {x, as_bool(n.expand(n.scalar(has_bool_mask ? DataType::kUint8 : x.type, 1), x.shape), has_bool_mask)};
}

}  // namespace

Converters elementwise_converters() {
  return {
      {"Abs", abs},
      {"Add", binary("add")},
      {"And", predicate("logicalAnd")},
      {"Ceil", unary("ceil")},
      {"Cos", unary("cos")},
      {"Div", binary("div")},
      {"Dropout", dropout},
      {"Equal", predicate("equal")},
      {"Erf", unary("erf")},
      {"Exp", unary("exp")},
      {"Floor", unary("floor")},
      {"Greater", predicate("greater")},
      {"GreaterOrEqual", predicate("greaterOrEqual")},
      {"Identity", [](Node& n) { return n.input(0); }},
      {"IsInf", is_inf},
      {"IsNaN", predicate("isNaN")},
      {"Less", predicate("lesser")},
      {"LessOrEqual", predicate("lesserOrEqual")},
      {"Log", unary("log")},
      {"Max", variadic("max")},
      {"Mean", mean},
      {"Min", variadic("min")},
      {"Mod", mod},
      {"Mul", binary("mul")},
      {"Neg", unary("neg")},
      {"Not", predicate("logicalNot")},
      {"Or", predicate("logicalOr")},
      {"Pow", pow},
      {"Reciprocal", unary("reciprocal")},
      {"Round", unary("roundEven")},
      {"Sign", unary("sign")},
      {"Sin", unary("sin")},
      {"Sqrt", unary("sqrt")},
      {"Sub", binary("sub")},
      {"Sum", variadic("add")},
      {"Tan", unary("tan")},
      {"Where", keeping_bool(where, 1)},
      {"Xor", predicate("logicalXor")},
  };
}

}  // namespace weft::onnx
