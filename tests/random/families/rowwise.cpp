// Reductions, softmax and the normalizations.
#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

Value reduction(Draft& draft, std::string_view name) {
  Value x = draft.operand_for(name);
  if (name == "reduceLogSum" && draft.chance(0.8)) x = draft.call("abs", {x});
  Options options = {{"keepDimensions", draft.flip()}};
  if (draft.chance(0.85)) options.emplace_back("axes", list(draft.some_axes(x->rank())));
  return draft.call(name, {x}, options);
}

Value position(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x},
                    {{"axis", draft.below(x->rank())},
                     {"keepDimensions", draft.flip()},
                     {"outputDataType", draft.among({DataType::kInt32, DataType::kInt64})}});
}

Value cumulative_sum(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x},
                    {{"axis", draft.below(x->rank())}, {"exclusive", draft.flip()}, {"reversed", draft.flip()}});
}

Value softmax(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x}, {{"axis", draft.below(x->rank())}});
}

/// Adds a scale and a bias that run along `axes` of the first operand, or leaves them out.
Value normalize(Draft& draft, std::string_view name, Values operands, const Axes& axes, Options options) {
  const Value x = operands.front();
  for (int i = 0; i < 2; ++i)
    operands.push_back(draft.chance(0.6) ? draft.weight(x->type(), pick(x->extents(), axes)) : nullptr);
  options.emplace_back("epsilon", draft.among({1e-5, 1e-5, 1e-3, 0.5, 0.0}));
  return draft.call(name, operands, options);
}

Value batch_normalization(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int axis = draft.below(x->rank());
  const Extents extents = {x->extents()[axis]};
  const Values operands = {x, draft.weight(x->type(), extents),
                           draft.weight(x->type(), extents, draft.uniform(0.05, 3))};
  return normalize(draft, name, operands, {axis}, {{"axis", axis}});
}

Value instance_normalization(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const std::string layout = draft.choice(name, "layout");
  return normalize(draft, name, {x}, {static_cast<int>(layout.find('c'))}, {{"layout", layout}});
}

Value layer_normalization(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  if (draft.chance(0.2)) return normalize(draft, name, {x}, axis_range(1, x->rank()), {});
  const Axes axes = draft.some_axes(x->rank());
  return normalize(draft, name, {x}, axes, {{"axes", list(axes)}});
}

}  // namespace

Recipes rowwise_recipes() {
  return merged({
      same_recipe({"reduceL1", "reduceL2", "reduceLogSum", "reduceLogSumExp", "reduceMax", "reduceMean", "reduceMin",
                   "reduceProduct", "reduceSum", "reduceSumSquare"},
                  reduction),
      same_recipe({"argMax", "argMin"}, position),
      {{"cumulativeSum", cumulative_sum},
       {"softmax", softmax},
       {"batchNormalization", batch_normalization},
       {"instanceNormalization", instance_normalization},
       {"layerNormalization", layer_normalization}},
  });
}

}  // namespace weft::random_graphs
