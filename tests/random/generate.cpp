#include "random/generate.h"

#include <iterator>
#include <utility>

#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

const Recipes& recipes() {
  static const Recipes all = merged({elementwise_recipes(), indexing_recipes(), movement_recipes(), product_recipes(),
                                     recurrent_recipes(), rowwise_recipes()});
  return all;
}

void add_operator(Draft& draft) {
  // Views are drawn more often than their share, since every other operator has to cope with them.
  const std::string_view name = draft.chance(0.2)
                                    ? draft.among({"transpose", "transpose", "reshape", "slice", "expand"})
                                    : std::next(recipes().begin(), draft.below(std::ssize(recipes())))->first;
  recipes().at(name)(draft, name);
}

}  // namespace

bool has_recipe(std::string_view name) { return recipes().contains(name); }

Case generate(uint64_t seed) {
  Draft draft(seed);
  const bool is_large = draft.scale() == Scale::kLarge;
  for (int64_t left = draft.between(1, is_large ? 2 : 6); left > 0;) {
    const auto add = draft.chance(is_large ? 0.6 : 0.25) ? add_pattern : add_operator;
    if (draft.attempt([&] { add(draft); })) --left;
  }
  return std::move(draft).finish();
}

}  // namespace weft::random_graphs
