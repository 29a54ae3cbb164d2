// Matrix products, and the operators that slide a window over images.
#include <algorithm>

#include "core/arithmetic.h"
#include "ops/window.h"
#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

/// Limits a product's columns, so that it takes the reference a few milliseconds at most.
int64_t affordable(int64_t columns, int64_t work_per_column) {
  constexpr int64_t kMostWork = 2'500'000;
  return std::clamp<int64_t>(kMostWork / work_per_column, 1, columns);
}

Value matmul(Draft& draft, std::string_view name) { return multiply(draft, draft.operand_for(name)); }

Value gemm(Draft& draft, std::string_view name) {
  const Value a = draft.operand_for(name);
  const bool a_transpose = draft.flip();
  const bool b_transpose = draft.flip();
  const int64_t depth = a->extents()[a_transpose ? 0 : 1];
  const int64_t columns = affordable(draft.size(6, 70, 150), a->value.size());
  const Value b = draft.partner(a->type(), b_transpose ? Extents{columns, depth} : Extents{depth, columns});
  const Value c = draft.flip() ? draft.partner(a->type(), draft.narrowed({a->value.size() / depth, columns})) : nullptr;
  const auto factor = [&] { return draft.flip() ? 1 : draft.real(-2, 2); };
  return draft.call(
      name, {a, b, c},
      {{"aTranspose", a_transpose}, {"bTranspose", b_transpose}, {"alpha", factor()}, {"beta", factor()}});
}

/// Height, then width. The padding has both ends of each.
struct Window {
  Extents size = {3, 3}, strides = {1, 1}, dilations = {1, 1}, padding = {0, 0, 0, 0};

  [[nodiscard]] int64_t reach(int axis) const { return (size[axis] - 1) * dilations[axis] + 1; }
  [[nodiscard]] Options options() const {
    return {{"strides", to_shape(strides)}, {"dilations", to_shape(dilations)}, {"padding", to_shape(padding)}};
  }
};

/// A window that has a place in an image of these "nhwc" extents.
Window draw_window(Draft& draft, const Extents& image) {
  Window window;
  const bool is_common = draft.chance(draft.scale() == Scale::kLarge ? 0.6 : 0.25);
  for (const int axis : {0, 1}) {
    if (!is_common) {
      window.size[axis] = draft.among({1, 1, 2, 3, 3, 5});
      window.strides[axis] = draft.among({1, 1, 2, 2, 3});
      window.dilations[axis] = draft.among({1, 1, 1, 2});
    }
    int64_t& before = window.padding[2 * axis];
    before = draft.among({0, 0, 1, 1, 2});
    window.padding[2 * axis + 1] =
        std::max<int64_t>(draft.among({0, 0, 1, 1, 2}), window.reach(axis) - image[axis + 1] - before);
  }
  return window;
}

Extents channels_last(Value x, const std::string& layout) { return pick(x->extents(), relayout(layout, "nhwc")); }

int64_t draw_groups(Draft& draft, int64_t channels) {
  return draft.chance(0.6) ? 1 : (draft.flip() ? channels : draft.divisor(channels));
}

/// `filter` is in the order "hwio".
Value call_with_filter(Draft& draft, std::string_view name, Value x, const Extents& filter, int64_t outputs,
                       Options options) {
  const std::string layout = draft.choice(name, "filterLayout");
  options.emplace_back("filterLayout", layout);
  const Value weights = draft.weight(x->type(), pick(filter, relayout("hwio", layout)));
  return draft.call(name, {x, weights, draft.flip() ? draft.weight(x->type(), {outputs}) : nullptr}, options);
}

Value conv2d(Draft& draft, std::string_view name) {
  const std::string layout = draft.choice(name, "inputLayout");
  const Value x = image(draft, kFloatTypes, layout);
  return convolve(draft, x, layout, draft.size(5, 36, 72));
}

Value conv_transpose2d(Draft& draft, std::string_view name) {
  const std::string layout = draft.choice(name, "inputLayout");
  const Value x = image(draft, kFloatTypes, layout);
  const Extents input = channels_last(x, layout);
  Window window = draw_window(draft, input);
  Shape extra;
  Shape sizes;
  for (const int axis : {0, 1}) {
    const int64_t full = (input[axis + 1] - 1) * window.strides[axis] + window.reach(axis);
    const int64_t before = window.padding[2 * axis] = std::min(window.padding[2 * axis], full - 1);
    const int64_t after = window.padding[2 * axis + 1] = std::min(window.padding[2 * axis + 1], full - 1 - before);
    extra.emplace_back(draft.below(window.strides[axis]));
    sizes.push_back(extra.back() + (full - before - after));
  }
  const int64_t groups = draw_groups(draft, input[3]);
  const int64_t outputs =
      affordable(ceil_div(draft.size(3, 10, 20), groups), x->value.size() * element_count(window.size));
  Options options = concatenated(window.options(), {{"groups", groups}, {"inputLayout", layout}});
  draft.chance(0.7) ? options.emplace_back("outputPadding", extra) : options.emplace_back("outputSizes", sizes);
  return call_with_filter(draft, name, x, concatenated(window.size, {input[3], outputs}), outputs * groups, options);
}

Value pool(Draft& draft, std::string_view name) {
  const std::string layout = draft.choice(name, "layout");
  const Value x = image(draft, find_operator(name)->operands[0].types, layout);
  if (draft.chance(0.15)) return draft.call(name, {x}, {{"layout", layout}});
  const Window window = draw_window(draft, channels_last(x, layout));
  return draft.call(
      name, {x},
      concatenated(window.options(), {{"windowDimensions", to_shape(window.size)},
                                      {"layout", layout},
                                      {"outputShapeRounding", draft.choice(name, "outputShapeRounding")}}));
}

}  // namespace

Value image(Draft& draft, TypeSet types, const std::string& layout) {
  const auto suits = [&](Value x) { return x->rank() == 4 && !x->is_leaf && types.contains(x->type()); };
  if (const Value x = draft.chance(0.8) ? draft.earlier(suits) : nullptr) return x;
  const Extents extents = {draft.among({1, 1, 2}), draft.size(5, 8, 24), draft.size(5, 9, 24), draft.size(4, 20, 36)};
  return draft.input(draft.type(types), pick(extents, relayout("nhwc", layout)));
}

Value convolve(Draft& draft, Value x, const std::string& layout, int64_t channels) {
  const Extents input = channels_last(x, layout);
  const Window window = draw_window(draft, input);
  const int64_t groups = draw_groups(draft, input[3]);
  const int64_t outputs =
      groups * affordable(ceil_div(channels, groups * groups), x->value.size() * element_count(window.size));
  return call_with_filter(draft, "conv2d", x, concatenated(window.size, {input[3] / groups, outputs}), outputs,
                          concatenated(window.options(), {{"groups", groups}, {"inputLayout", layout}}));
}

Value multiply(Draft& draft, Value x) {
  Extents batch(x->extents().begin(), x->extents().end() - 2);
  if (x->rank() < kMaxRank && draft.chance(0.1)) batch.insert(batch.begin(), 2);
  const Extents matrix = {x->extents().back(), affordable(draft.size(6, 70, 150), x->value.size())};
  return draft.call("matmul",
                    {x, draft.partner(x->type(), draft.flip() ? matrix : concatenated(draft.narrowed(batch), matrix))});
}

Recipes product_recipes() {
  return merged({
      same_recipe({"averagePool2d", "l2Pool2d", "maxPool2d"}, pool),
      {{"matmul", matmul}, {"gemm", gemm}, {"conv2d", conv2d}, {"convTranspose2d", conv_transpose2d}},
  });
}

}  // namespace weft::random_graphs
