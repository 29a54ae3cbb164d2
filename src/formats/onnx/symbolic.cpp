#include "formats/onnx/symbolic.h"

#include <map>

namespace weft::onnx {
namespace {

Dim differs(const Dim& a, const Dim& b) { return is_less(a, b) + is_less(b, a); }
Dim magnitude(const Dim& a) { return max(a, -a); }

/// A symbolic uint8 comes from a comparison, so it is 0 or 1 already.
Dim truth(const Dim& a) { return a.constant() ? differs(a, 0) : a; }

Dim truncating_div(const Dim& a, const Dim& b) {
  const Dim quotient = floor_div(magnitude(a), magnitude(b));
  return select(differs(is_less(a, 0), is_less(b, 0)), -quotient, quotient);
}

}  // namespace

Dim is_less(const Dim& a, const Dim& b) {
  if (provably_at_most(b, a)) return 0;
  return a.constant() && b.constant() ? 1 : min(max(b - a, 0), 1);
}

Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false) {
  if (condition.constant()) return condition == 0 ? if_false : if_true;
  return if_false + condition * (if_true - if_false);
}

ElementRule find_element_rule(std::string_view op) {
  static const std::map<std::string_view, ElementRule> kRules = {
      {"add", [](const Shape& x) { return x[0] + x[1]; }},
      {"sub", [](const Shape& x) { return x[0] - x[1]; }},
      {"mul", [](const Shape& x) { return x[0] * x[1]; }},
      {"div", [](const Shape& x) { return truncating_div(x[0], x[1]); }},
      {"modulusFloor", [](const Shape& x) { return x[0] - floor_div(x[0], x[1]) * x[1]; }},
      {"modulusTruncate", [](const Shape& x) { return x[0] - truncating_div(x[0], x[1]) * x[1]; }},
      {"min", [](const Shape& x) { return min(x[0], x[1]); }},
      {"max", [](const Shape& x) { return max(x[0], x[1]); }},
      {"neg", [](const Shape& x) { return -x[0]; }},
      {"abs", [](const Shape& x) { return magnitude(x[0]); }},
      {"equal", [](const Shape& x) { return 1 - differs(x[0], x[1]); }},
      {"notEqual", [](const Shape& x) { return differs(x[0], x[1]); }},
      {"lesser", [](const Shape& x) { return is_less(x[0], x[1]); }},
      {"greater", [](const Shape& x) { return is_less(x[1], x[0]); }},
      {"lesserOrEqual", [](const Shape& x) { return 1 - is_less(x[1], x[0]); }},
      {"greaterOrEqual", [](const Shape& x) { return 1 - is_less(x[0], x[1]); }},
      {"logicalNot", [](const Shape& x) { return 1 - truth(x[0]); }},
      {"logicalAnd", [](const Shape& x) { return truth(x[0]) * truth(x[1]); }},
      {"logicalOr", [](const Shape& x) { return select(truth(x[0]), 1, truth(x[1])); }},
      {"logicalXor", [](const Shape& x) { return differs(truth(x[0]), truth(x[1])); }},
      {"where", [](const Shape& x) { return select(truth(x[0]), x[1], x[2]); }},
  };
  const auto found = kRules.find(op);
  return found == kRules.end() ? nullptr : found->second;
}

}  // namespace weft::onnx
