// Arithmetic, comparisons and logic.
#include <limits>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/probabilities.h"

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
  if (!is_float(base.type) && is_float(exponent.type) && !exponent.elements) {
    // A whole exponent gives an exact result, which floats might not hold.
    const Value real = n.call("pow", {n.cast(base, DataType::kFloat32), n.cast(exponent, DataType::kFloat32)});
    const Value whole = n.cast(exponent, base.type);
    const Value is_whole = n.call("equal", {n.cast(whole, exponent.type), exponent});
    return n.call("where", {is_whole, n.call("pow", {base, whole}), n.cast(real, base.type)});
  }
  const DataType common = is_float(base.type) && base.type != exponent.type ? DataType::kFloat32 : base.type;
  return n.cast(n.call("pow", {n.cast(base, common), n.cast(exponent, common)}), base.type);
}

Results mod(Node& n) { return binary(n.flag("fmod") ? "modulusTruncate" : "modulusFloor")(n); }

Results bit_shift(Node& n) {
  n.required<std::string_view>("direction");
  return binary(n.choice("direction", {"LEFT", "RIGHT"}) == "LEFT" ? "shiftLeft" : "shiftRight")(n);
}

Value bitwise_not(Node& n) {
  const Value& x = n.input(0);
  return n.call_with("bitwiseXor", x,
                     kSignedTypes.contains(x.type) ? Number(-1) : std::numeric_limits<uint64_t>::max());
}

Value bit_cast(Node& n) {
  const ElementType type = element_type(n.required<int64_t>("to"));
  const Value bits = n.call("bitCast", {n.input(0)}, {{"dataType", type.storage}});
  return type.is_bool ? as_bool(n.call_with("notEqual", bits, 0)) : bits;
}

Value absolute(Node& n) {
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

}  // namespace

Value with_dtype(Node& n, const Value& x, ElementType fallback) {
  const std::optional<int64_t> code = n.attribute<int64_t>("dtype");
  const ElementType type = code ? element_type(*code) : fallback;
  return as_bool(n.cast(x, type.storage), type.is_bool);
}

Converters elementwise_converters() {
  return {
      {"Abs", absolute},
      {"Add", binary("add")},
      {"And", predicate("logicalAnd")},
      {"BitCast", bit_cast},
      {"BitShift", bit_shift},
      {"BitwiseAnd", binary("bitwiseAnd")},
      {"BitwiseNot", bitwise_not},
      {"BitwiseOr", binary("bitwiseOr")},
      {"BitwiseXor", binary("bitwiseXor")},
      {"Ceil", unary("ceil")},
      {"Cos", unary("cos")},
      {"Div", binary("div")},
      {"Equal", predicate("equal")},
      {"Erf", unary("erf")},
      {"Exp", unary("exp")},
      {"Floor", unary("floor")},
      {"Greater", predicate("greater")},
      {"GreaterOrEqual", predicate("greaterOrEqual")},
      {"Identity", [](Node& n) { return n.any_input(0); }},
      {"IsInf", is_inf},
      {"IsNaN", predicate("isNaN")},
      {"Less", predicate("lesser")},
      {"LessOrEqual", predicate("lesserOrEqual")},
      {"Log", logarithm},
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
