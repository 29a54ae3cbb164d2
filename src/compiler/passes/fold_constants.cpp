#include <unordered_map>
#include <unordered_set>

#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {

using namespace prim;

Values fold_constants(const Values& outputs, const Evaluator& evaluate) {
  // Only the values that the rest of the graph reads are kept.
  Values wanted;
  std::unordered_set<Value> seen;
  const auto want = [&](Value value) {
    if (!value->is_fixed()) return;
    while (value->is<Reshape, Expand>()) value = value->input();  // free as they are, and an Expand may be huge
    const bool is_ready = value->is<Constant>() && !value->as<Constant>()->tensor.is_in_file();
    if (!is_ready && seen.insert(value).second) wanted.push_back(value);
  };
  const Values order = in_order(outputs);
  for (const Value& node : order) {
    if (node->is_fixed()) continue;
    for (const Value& input : node->inputs()) want(input);
  }
  for (const Value& output : outputs) want(output);

  std::unordered_map<Value, Value> folded;
  const std::vector<Tensor> tensors = evaluate(wanted);
  for (size_t i = 0; i < wanted.size(); ++i) folded.emplace(wanted[i], constant(tensors[i]));
  const auto replaced = [&](Values values) {
    for (Value& value : values) value = folded.at(value);
    return values;
  };
  for (const Value& node : order) {
    if (folded.contains(node)) continue;
    const Value same = with_inputs(node, replaced(node->inputs()));
    const auto* source = same->is<Reshape>() && same->is_fixed() ? same->input()->as<Constant>() : nullptr;
    folded.emplace(node, source == nullptr
                             ? same
                             : constant({node->type(), weft::evaluate(node->shape(), {}), source->tensor.memory()}));
  }
  return replaced(outputs);
}

}  // namespace weft
