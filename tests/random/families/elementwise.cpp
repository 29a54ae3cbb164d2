#include <algorithm>

#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

/// Mostly a positive value, which keeps the results of log, sqrt and pow from being half NaN.
Value mostly_positive(Draft& draft, Value x) {
  if (!is_float(x->type()) || draft.chance(0.2)) return x;
  return draft.call("add", {draft.call("abs", {x}), draft.scalar(x->type(), 0.25)});
}

Value unary(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Options options;
  for (const OptionSpec& spec : find_operator(name)->options) {
    if (draft.chance(0.7))
      options.emplace_back(spec.name, draft.chance(0.3) ? draft.among({-1.0, 0.0, 1.0}) : draft.real(-2, 2));
  }
  return draft.call(name, {x}, options);
}

Value unary_of_positive(Draft& draft, std::string_view name) {
  return draft.call(name, {mostly_positive(draft, draft.operand_for(name))});
}

/// A value that broadcasts with `x`, either way.
Value companion(Draft& draft, Value x, DataType type) {
  Extents extents = x->extents();
  if (draft.chance(0.15)) {
    if (x->rank() < kMaxRank && draft.flip()) extents.insert(extents.begin(), 1);
    for (int64_t& extent : extents) extent = extent == 1 ? draft.between(1, 3) : extent;
  }
  return draft.partner(type, draft.narrowed(extents));
}

Value binary(Draft& draft, std::string_view name) {
  const Value a = draft.operand_for(name);
  const Value b = companion(draft, a, a->type());
  return draft.call(name, draft.chance(0.7) ? Values{a, b} : Values{b, a});
}

Value power(Draft& draft, std::string_view name) {
  const Value base = mostly_positive(draft, draft.operand_for(name));
  return draft.call(name, {base, companion(draft, base, base->type())});
}

Value where(Draft& draft, std::string_view name) {
  const Value x = draft.operand(kAnyType);
  const Value other = draft.partner(x->type(), draft.narrowed(x->extents()));
  const Value condition = draft.flip() ? draft.call("greater", {x, other}) : companion(draft, x, DataType::kUint8);
  return draft.call(name, draft.flip() ? Values{condition, x, other} : Values{condition, other, x});
}

Value clamp(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const double low = draft.chance(0.1) ? -kInfinity : draft.real(-3, 1);
  const double high = draft.chance(0.1) ? kInfinity : std::max(low, -1.0) + draft.real(0, 6);
  Options options;
  if (draft.chance(0.8)) options.emplace_back("minValue", low);
  if (draft.chance(0.8)) options.emplace_back("maxValue", high);
  return draft.call(name, {x}, options);
}

Value cast(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x}, {{"dataType", draft.type(kAnyType)}});
}

/// With a scale for the whole tensor, for each position on some axes, or for blocks.
Value quantization(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Extents blocks = x->extents();
  const double share = draft.among({0.0, 0.5, 1.0});
  for (int64_t& count : blocks) count = draft.chance(share) ? draft.divisor(count) : 1;
  const bool quantizes = is_float(x->type());
  const DataType other = draft.type(find_operator(name)->operands[quantizes ? 2 : 1].types);
  // Halves give ties.
  const Fill scales = draft.chance(0.2) ? Fill([] { return 0.5; }) : draft.uniform(0.02, 1);
  return draft.call(name, {x, draft.weight(quantizes ? x->type() : other, blocks, scales),
                           draft.weight(quantizes ? other : x->type(), blocks)});
}

}  // namespace

Recipes elementwise_recipes() {
  return merged({
      same_recipe({"abs",     "ceil",        "cos",       "elu",        "erf",        "exp",       "floor",
                   "gelu",    "hardSigmoid", "hardSwish", "identity",   "isInfinite", "isNaN",     "leakyRelu",
                   "linear",  "logicalNot",  "neg",       "reciprocal", "relu",       "roundEven", "shape",
                   "sigmoid", "sign",        "sin",       "softplus",   "softsign",   "tan",       "tanh"},
                  unary),
      same_recipe({"log", "sqrt"}, unary_of_positive),
      same_recipe({"add", "div", "equal", "greater", "greaterOrEqual", "lesser", "lesserOrEqual", "logicalAnd",
                   "logicalOr", "logicalXor", "max", "min", "mul", "notEqual", "prelu", "sub"},
                  binary),
      same_recipe({"quantizeLinear", "dequantizeLinear"}, quantization),
      {{"pow", power}, {"where", where}, {"clamp", clamp}, {"cast", cast}},
  });
}

}  // namespace weft::random_graphs
