#include <algorithm>
#include <numeric>

#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

/// Merges and splits axes at random. A named size stays in the new shape unless its axis is split.
Value reshape(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Shape shape;
  for (const Dim& dim : draft.chance(0.15) ? pick(x->shape, draft.permutation(x->rank())) : x->shape) {
    if (draft.chance(0.1)) shape.emplace_back(1);
    if (!shape.empty() && draft.chance(0.35)) {
      shape.back() = shape.back() * dim;
    } else {
      shape.push_back(dim);
    }
    if (const auto size = shape.back().constant(); size && draft.chance(0.3)) {
      shape.back() = draft.divisor(*size);
      shape.emplace_back(*size / *shape.back().constant());
    }
  }
  for (; std::ssize(shape) > kMaxRank; shape.pop_back()) shape.end()[-2] = shape.end()[-2] * shape.back();
  return draft.call(name, {x}, {{"newShape", shape}});
}

Value squeeze(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  if (constant_extents(x->shape) && draft.chance(0.3)) return draft.call(name, {x});
  Axes axes = draft.permutation(x->rank());
  std::erase_if(axes, [&](int axis) { return x->extents()[axis] != 1 || draft.chance(0.2); });
  return draft.call(name, {x}, {{"axes", list(axes)}});
}

Value unsqueeze(Draft& draft, std::string_view name) {
  const Value x = draft.operand(kAnyType, {.max = kMaxRank - 1});
  Axes axes = draft.permutation(static_cast<int>(draft.between(x->rank() + 1, std::min(x->rank() + 2, kMaxRank))));
  axes.resize(axes.size() - x->rank());
  return draft.call(name, {x}, {{"axes", list(axes)}});
}

Value expand(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Shape shape = x->shape;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (x->extents()[axis] == 1 && draft.flip()) shape[axis] = draft.between(1, 4);
  }
  if (x->rank() < kMaxRank && draft.flip()) shape.insert(shape.begin(), draft.between(1, 3));
  return draft.call(name, {x}, {{"newShape", shape}});
}

Value transpose(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x},
                    draft.chance(0.1) ? Options() : Options{{"permutation", list(draft.permutation(x->rank()))}});
}

Value reverse(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x}, draft.chance(0.2) ? Options() : Options{{"axes", list(draft.some_axes(x->rank()))}});
}

Value slice(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Shape starts(x->rank(), 0);
  Shape sizes = x->shape;
  Shape strides(x->rank(), 1);
  for (const int axis : draft.some_axes(x->rank())) {
    const int64_t start = draft.below(x->extents()[axis]);
    starts[axis] = start;
    sizes[axis] = sizes[axis] - start - draft.below(x->extents()[axis] - start);
    strides[axis] = draft.among({1, 1, 2, 3});
  }
  return draft.call(name, {x}, {{"starts", starts}, {"sizes", sizes}, {"strides", strides}});
}

Value split(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int axis = draft.below(x->rank());
  const int64_t extent = x->extents()[axis];
  OptionValue splits = Number(std::gcd(extent, draft.between(2, 4)));
  if (extent > 1 && draft.flip()) {
    const int64_t first = draft.between(1, extent - 1);
    splits = Shape{first, x->shape[axis] - first};
  }
  return draft.call(name, {x}, {{"splits", splits}, {"axis", axis}});
}

Value concat(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const int axis = draft.below(x->rank());
  Values parts = {x};
  for (int more = draft.below(4); more > 0; --more) {
    Extents extents = x->extents();
    if (draft.flip()) extents[axis] = draft.between(1, extents[axis] + 1);
    const Value part = draft.partner(x->type(), extents);
    parts.insert(parts.begin() + draft.below(std::ssize(parts) + 1), part);
  }
  return draft.call(name, parts, {{"axis", axis}});
}

Value tile(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Shape repetitions(x->rank(), 1);
  for (const int axis : draft.some_axes(x->rank())) repetitions[axis] = draft.between(1, 3);
  return draft.call(name, {x}, {{"repetitions", repetitions}});
}

Value pad(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  const std::string mode = draft.choice(name, "mode");
  Shape before(x->rank(), 0);
  Shape after = before;
  for (const int axis : draft.some_axes(x->rank())) {
    const int64_t most = mode == "reflection" ? std::min<int64_t>(x->extents()[axis] - 1, 3) : 3;
    before[axis] = draft.between(0, most);
    after[axis] = draft.between(0, most);
  }
  const Number value = draft.typical(x->type())().rounded_to(x->type());
  return draft.call(name, {x},
                    {{"beginningPadding", before}, {"endingPadding", after}, {"mode", mode}, {"value", value}});
}

Value triangular(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  return draft.call(name, {x}, {{"upper", draft.flip()}, {"diagonal", draft.between(-3, 3)}});
}

Value resample2d(Draft& draft, std::string_view name) {
  const Value x = draft.operand_for(name);
  Axes axes = draft.among({Axes{2, 3}, Axes{1, 2}, draft.permutation(4)});
  axes.resize(2);
  Shape sizes;
  std::vector<double> scales;
  for (const int axis : axes) {
    sizes.emplace_back(draft.between(1, 2 * x->extents()[axis] + 1));
    scales.push_back(draft.among({x->extents()[axis] > 1 ? 0.5 : 3.0, 1.0, 1.5, 2.0}));
  }
  Options options = {{"mode", draft.choice(name, "mode")}, {"axes", list(axes)}};
  draft.flip() ? options.emplace_back("sizes", sizes) : options.emplace_back("scales", scales);
  return draft.call(name, {x}, options);
}

}  // namespace

Recipes movement_recipes() {
  return {
      {"concat", concat},
      {"expand", expand},
      {"pad", pad},
      {"resample2d", resample2d},
      {"reshape", reshape},
      {"reverse", reverse},
      {"slice", slice},
      {"split", split},
      {"squeeze", squeeze},
      {"tile", tile},
      {"transpose", transpose},
      {"triangular", triangular},
      {"unsqueeze", unsqueeze},
  };
}

}  // namespace weft::random_graphs
