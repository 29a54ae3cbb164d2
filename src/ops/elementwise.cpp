// Arithmetic, comparisons, logic and casts.
#include <limits>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;
using enum prim::Opcode;

constexpr TypeSet kBoolean = {DataType::kUint8};

Descriptors infer_predicate(Check& check) { return {{DataType::kUint8, check.broadcast_operands()}}; }

Descriptors infer_cast(Check& check) { return {{check.data_type("dataType"), check.input().shape}}; }

Values lower_cast(const Lowering& call) { return {prim::convert(call.input(), call.result().type)}; }

Descriptors infer_bit_cast(Check& check) {
  if (const DataType type = check.data_type("dataType"); byte_size(type) != byte_size(check.input().type)) {
    fail("dataType is {}, but must be as wide as the input's, {}", type, check.input().type);
  }
  return infer_cast(check);
}

Values lower_bit_cast(const Lowering& call) { return {prim::bit_cast(call.input(), call.result().type)}; }

/// The remainder with the divisor's sign.
Values lower_modulus_floor(const Lowering& call) {
  const Value b = widen(call.operand("b"));
  const Value remainder = map(kRemainder, widen(call.operand("a")), b);
  const Value is_negative = map(kLess, b, 0.0);
  const Value moved = where(map(kEqual, map(kLess, remainder, 0.0), is_negative), remainder, remainder + b);
  const Value zero = where(is_negative, prim::literal(b->type(), -0.0), 0.0);
  return call.narrow(where(map(kEqual, remainder, 0.0), zero, moved));
}

Values lower_identity(const Lowering& call) { return {call.input()}; }

Values lower_reciprocal(const Lowering& call) { return {1.0 / call.input()}; }

/// a > b is b < a.
template <prim::Opcode kOpcode>
Values lower_swapped(const Lowering& call) {
  return {map(kOpcode, call.operand("b"), call.operand("a"))};
}

/// Any value but 0 is true.
Value truth(const Value& x) { return map(kNotEqual, x, 0.0); }

Values lower_not(const Lowering& call) { return {map(kEqual, call.input(), 0.0)}; }

Values lower_and(const Lowering& call) { return {truth(minimum(call.operand("a"), call.operand("b")))}; }

Values lower_or(const Lowering& call) { return {truth(maximum(call.operand("a"), call.operand("b")))}; }

Values lower_xor(const Lowering& call) { return {map(kNotEqual, truth(call.operand("a")), truth(call.operand("b")))}; }

Values lower_is_nan(const Lowering& call) { return {map(kNotEqual, call.input(), call.input())}; }

Values lower_is_infinite(const Lowering& call) {
  return {map(kEqual, prim::map(kAbs, {call.input()}), std::numeric_limits<double>::infinity())};
}

}  // namespace

void add_elementwise(Table& table) {
  const auto unary = [&](std::string_view name, TypeSet types, decltype(Operator::lower) lower) {
    table.add(name, {{"input", types}}, {}, like_input, lower);
  };
  unary("abs", kSignedTypes, lower_to<kAbs>);
  unary("ceil", kFloatTypes, lower_to<kCeil>);
  unary("cos", kFloatTypes, lower_to<kCos>);
  unary("erf", kFloatTypes, lower_to<kErf>);
  unary("exp", kFloatTypes, lower_to<kExp>);
  unary("floor", kFloatTypes, lower_to<kFloor>);
  unary("identity", kAnyType, lower_identity);
  unary("log", kFloatTypes, lower_to<kLog>);
  unary("neg", kSignedTypes, lower_to<kNeg>);
  unary("reciprocal", kFloatTypes, lower_reciprocal);
  unary("roundEven", kFloatTypes, lower_to<kRoundEven>);
  unary("sign", kSignedTypes, lower_to<kSign>);
  unary("sin", kFloatTypes, lower_to<kSin>);
  unary("sqrt", kFloatTypes, lower_to<kSqrt>);
  unary("tan", kFloatTypes, lower_to<kTan>);

  const auto binary = [&](std::string_view name, TypeSet types, decltype(Operator::infer) infer,
                          decltype(Operator::lower) lower) {
    table.add(name, {{"a", types}, {"b", types, {}, "a"}}, {}, infer, lower);
  };
  binary("add", kAnyType, like_broadcast, lower_to<kAdd>);
  binary("sub", kAnyType, like_broadcast, lower_to<kSub>);
  binary("mul", kAnyType, like_broadcast, lower_to<kMul>);
  binary("div", kAnyType, like_broadcast, lower_to<kDiv>);
  binary("max", kAnyType, like_broadcast, lower_to<kMax>);
  binary("min", kAnyType, like_broadcast, lower_to<kMin>);
  binary("pow", kAnyType, like_broadcast, lower_to<kPow>);

  binary("equal", kAnyType, infer_predicate, lower_to<kEqual>);
  binary("notEqual", kAnyType, infer_predicate, lower_to<kNotEqual>);
  binary("lesser", kAnyType, infer_predicate, lower_to<kLess>);
  binary("lesserOrEqual", kAnyType, infer_predicate, lower_to<kLessEqual>);
  binary("greater", kAnyType, infer_predicate, lower_swapped<kLess>);
  binary("greaterOrEqual", kAnyType, infer_predicate, lower_swapped<kLessEqual>);
  binary("logicalAnd", kBoolean, infer_predicate, lower_and);
  binary("logicalOr", kBoolean, infer_predicate, lower_or);
  binary("logicalXor", kBoolean, infer_predicate, lower_xor);
  table.add("logicalNot", {{"a", kBoolean}}, {}, infer_predicate, lower_not);
  table.add("isNaN", {{"a", kFloatTypes}}, {}, infer_predicate, lower_is_nan);
  table.add("isInfinite", {{"a", kFloatTypes}}, {}, infer_predicate, lower_is_infinite);

  table.add("where", {{"condition", kBoolean}, {"trueValue"}, {"falseValue", kAnyType, {}, "trueValue"}}, {},
            like_broadcast, lower_to<kWhere>);
  table.add("cast", {{"input"}}, {positional("dataType", OptionKind::kDataType)}, infer_cast, lower_cast);

  const auto extension = [&](std::string_view name, TypeSet types, decltype(Operator::lower) lower) {
    table.add(name, {{"a", types}, {"b", types, {}, "a"}}, {}, like_broadcast, lower).extension = true;
  };
  extension("modulusFloor", kAnyType, lower_modulus_floor);
  extension("modulusTruncate", kAnyType, lower_to<kRemainder>);
  extension("bitwiseAnd", kIntegerTypes, lower_to<kBitAnd>);
  extension("bitwiseOr", kIntegerTypes, lower_to<kBitOr>);
  extension("bitwiseXor", kIntegerTypes, lower_to<kBitXor>);
  extension("shiftLeft", kIntegerTypes, lower_to<kShiftLeft>);
  extension("shiftRight", kIntegerTypes, lower_to<kShiftRight>);
  table.add("atan", {{"input", kFloatTypes}}, {}, like_input, lower_to<kAtan>).extension = true;
  table.add("expm1", {{"input", kFloatTypes}}, {}, like_input, lower_to<kExpm1>).extension = true;
  table.add("bitCast", {{"input"}}, {positional("dataType", OptionKind::kDataType)}, infer_bit_cast, lower_bit_cast)
      .extension = true;
}

}  // namespace weft
