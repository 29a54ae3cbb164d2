// How to add each operator, and each pattern that a pass rewrites, to a draft. One file holds one family.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <vector>

#include "random/draft.h"

namespace weft::random_graphs {

/// Adds a call of the operator `name`, with operands and options that it accepts.
using Recipe = Value (*)(Draft& draft, std::string_view name);
/// By operator name.
using Recipes = std::map<std::string_view, Recipe>;

Recipes elementwise_recipes();
Recipes indexing_recipes();
Recipes movement_recipes();
Recipes product_recipes();
Recipes recurrent_recipes();
Recipes rowwise_recipes();

/// Adds a pattern that a pass rewrites, or a near miss of one.
void add_pattern(Draft& draft);

/// A conv2d of `x`, whose axes are in the order `layout`, to about `channels` channels.
Value convolve(Draft& draft, Value x, const std::string& layout, int64_t channels);
/// An operand for a convolution or a pool.
Value image(Draft& draft, TypeSet types, const std::string& layout);
/// `x` times a matrix.
Value multiply(Draft& draft, Value x);

inline Recipes same_recipe(std::initializer_list<std::string_view> names, Recipe recipe) {
  Recipes recipes;
  for (const std::string_view name : names) recipes.emplace(name, recipe);
  return recipes;
}

inline Recipes merged(std::initializer_list<Recipes> parts) {
  Recipes all;
  for (const Recipes& part : parts) all.insert(part.begin(), part.end());
  return all;
}

/// Axes as an option's value.
inline Shape list(const Axes& axes) { return {axes.begin(), axes.end()}; }

}  // namespace weft::random_graphs
