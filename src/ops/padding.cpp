#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

Descriptors infer_pad(Check& check) {
  const std::string& mode = check.choice("mode");
  Descriptor result = check.input();
  for (const std::string_view side : {"beginningPadding", "endingPadding"}) {
    const Shape& padding = check.list(side, 0, result.rank());
    for (int axis = 0; axis < result.rank(); ++axis) {
      if (padding[axis] == 0) continue;
      const Dim& size = check.input().shape[axis];
      if (mode == "reflection") {
        check.require(padding[axis], Relation::kAtMost, size - 1, "to reflect a size of {}, {}[{}]", size, side, axis);
      } else if (mode == "edge") {
        check.require(size, Relation::kAtLeast, 1, "dimension {} of input, whose edge is repeated,", axis);
      }
      result.shape[axis] = result.shape[axis] + padding[axis];
    }
  }
  return {result};
}

/// The element at `position` along `axis`, `count` times.
Value repeat(const Value& x, int axis, const Dim& position, const Dim& count) {
  Shape shape = x->shape();
  shape[axis] = count;
  return expand(slice_axis(x, axis, position, 1), shape);
}

Values lower_pad(const Lowering& call) {
  const Shape& before = call.sizes("beginningPadding");
  const Shape& after = call.sizes("endingPadding");
  Value x = call.input();
  if (call.choice("mode") == "constant") return {pad(x, before, after, call.number("value"))};

  const bool edge = call.choice("mode") == "edge";
  for (int axis = 0; axis < x->rank(); ++axis) {
    const Dim last = x->shape()[axis] - 1;
    Values parts;
    if (const Dim& count = before[axis]; count != 0) {
      parts.push_back(edge ? repeat(x, axis, 0, count) : slice_axis(x, axis, count, count, -1));
    }
    parts.push_back(x);
    if (const Dim& count = after[axis]; count != 0) {
      parts.push_back(edge ? repeat(x, axis, last, count) : slice_axis(x, axis, last - 1, count, -1));
    }
    x = concat(parts, axis);
  }
  return {x};
}

}  // namespace

void add_padding(Table& table) {
  table.add("pad", {{"input"}},
            {positional("beginningPadding", OptionKind::kSizes), positional("endingPadding", OptionKind::kSizes),
             choice("mode", {"constant", "edge", "reflection"}), option("value", OptionKind::kNumber, 0)},
            infer_pad, lower_pad);
}

}  // namespace weft
