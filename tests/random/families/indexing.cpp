#include <algorithm>

#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

/// Indices into axes of `limits` elements, taken in turn. Some are negative, and unless that is an error, out of range.
Value indices(Draft& draft, std::string_view name, const Extents& extents, const Extents& limits, Options& options) {
  const std::string out_of_range = draft.choice(name, "outOfRange");
  options.emplace_back("outOfRange", out_of_range);
  const DataType type = draft.type(find_operator(name)->operands[1].types);
  size_t drawn = 0;
  return draft.weight(type, extents, [&]() -> Number {
    const int64_t limit = limits[drawn++ % limits.size()];
    if (out_of_range == "clamp" && draft.chance(0.1)) return draft.typical(type)();
    return draft.between(type == DataType::kUint32 ? 0 : -limit, limit - 1);
  });
}

/// Calls a gather, or a scatter of updates that have the extents `selected`.
Value read_or_write(Draft& draft, std::string_view name, Value x, Value positions, const Extents& selected,
                    Options options) {
  if (name.starts_with("gather")) return draft.call(name, {x, positions}, options);
  const std::string reduction = draft.choice(name, "reduction");
  if (draft.flip() && (reduction != "mul" || !is_float(x->type()))) options.emplace_back("reduction", reduction);
  return draft.call(name, {x, positions, draft.partner(x->type(), selected)}, options);
}

Value gather(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int axis = draft.below(x->rank());
  Extents extents(draft.below(std::min(kMaxRank - x->rank() + 1, 3) + 1));
  for (int64_t& extent : extents) extent = draft.between(1, extents.size() == 1 ? x->extents()[axis] + 2 : 3);
  Options options = {{"axis", axis}};
  const Value positions = indices(draft, name, extents, {x->extents()[axis]}, options);
  return draft.call(name, {x, positions}, options);
}

Value elements(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int axis = draft.below(x->rank());
  Extents extents = x->extents();
  extents[axis] = draft.between(1, extents[axis] + 1);
  Options options = {{"axis", axis}};
  const Value positions = indices(draft, name, extents, {x->extents()[axis]}, options);
  return read_or_write(draft, name, x, positions, extents, options);
}

Value slices(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int64_t coordinates = draft.between(1, x->rank());
  const auto first_kept = x->extents().begin() + coordinates;
  Extents batch(draft.below(std::min<int64_t>(kMaxRank - x->rank() + coordinates, 2) + 1));
  for (int64_t& extent : batch) extent = draft.size(3, 6, 30);
  Options options;
  const Value positions =
      indices(draft, name, concatenated(batch, {coordinates}), {x->extents().begin(), first_kept}, options);
  return read_or_write(draft, name, x, positions, concatenated(batch, {first_kept, x->extents().end()}), options);
}

Value from_sizes(Draft& draft, std::string_view name) {
  const Shape& shape = draft.operand(kAnyType, {.min = 1})->shape;
  return draft.call(name, {},
                    name == "iota" ? Options{{"count", Shape{draft.among(shape)}}} : Options{{"values", shape}});
}

}  // namespace

Recipes indexing_recipes() {
  return {
      {"gather", gather},    {"gatherElements", elements}, {"scatterElements", elements}, {"gatherND", slices},
      {"scatterND", slices}, {"iota", from_sizes},         {"sizes", from_sizes},
  };
}

}  // namespace weft::random_graphs
