#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

/// Any of gru, gruCell, lstm and lstmCell. The table says which operands it takes.
Value recurrent(Draft& draft, std::string_view name) {
  constexpr int64_t kMostSteps = 4;  // intervals widen with each
  constexpr int64_t kMostElements = 1000;
  const bool is_layer = !name.ends_with("Cell");
  const bool is_lstm = name.starts_with("lstm");
  Value x = draft.operand_for(name);
  if (x->value.size() > kMostElements || (is_layer && x->extents()[0] > kMostSteps)) {
    const Extents extents = {draft.between(1, kMostSteps), draft.size(3, 7, 14), draft.size(4, 9, 20)};
    x = draft.input(x->type(), {extents.end() - x->rank(), extents.end()});
  }

  const int64_t size = draft.size(4, 9, 40);
  std::vector<std::string> activations(is_lstm ? 3 : 2);
  for (std::string& activation : activations) activation = draft.choice(name, "activations");
  Options options = {{"hiddenSize", size}, {"layout", draft.choice(name, "layout")}};
  if (draft.flip()) options.emplace_back("activations", activations);
  if (!is_lstm) options.emplace_back("resetAfter", draft.flip());
  Extents directions;
  if (is_layer) {
    const std::string direction = draft.choice(name, "direction");
    directions = {direction == "both" ? 2 : 1};
    options.insert(options.end(),
                   {{"steps", Shape{x->shape[0]}}, {"direction", direction}, {"returnSequence", draft.flip()}});
  }

  const int64_t rows = (is_lstm ? 4 : 3) * size;
  const std::map<std::string_view, Extents> weights = {{"weight", {rows, x->extents().back()}},
                                                       {"recurrentWeight", {rows, size}},
                                                       {"bias", {rows}},
                                                       {"recurrentBias", {rows}},
                                                       {"peepholeWeight", {3 * size}}};
  const double reach = 1 / std::sqrt(static_cast<double>(size));
  Values operands = {x};
  for (const OperandSpec& spec : std::span(find_operator(name)->operands).subspan(1)) {
    if (spec.passing == Passing::kOptional && draft.flip()) {
      operands.push_back(nullptr);
    } else if (weights.contains(spec.name)) {
      operands.push_back(
          draft.weight(x->type(), concatenated(directions, weights.at(spec.name)), draft.uniform(-reach, reach)));
    } else {
      operands.push_back(draft.partner(x->type(), concatenated(directions, {x->extents().end()[-2], size})));
    }
  }
  return draft.call(name, operands, options);
}

}  // namespace

Recipes recurrent_recipes() { return same_recipe({"gru", "gruCell", "lstm", "lstmCell"}, recurrent); }

}  // namespace weft::random_graphs
