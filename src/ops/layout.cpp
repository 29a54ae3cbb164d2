// Operators that rearrange, cut and join their operands without looking at the values.
#include <algorithm>
#include <numeric>
#include <tuple>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;
using enum Relation;

Descriptors infer_reshape(Check& check) {
  const auto& [type, shape] = check.input();
  const Shape& new_shape = check.list("newShape", 0);
  check.require(element_count(new_shape), kEquals, element_count(shape),
                "for an input of shape {}, the element count of newShape {}", shape, new_shape);
  return {{type, new_shape}};
}

Values lower_reshape(const Lowering& call) { return {reshape(call.input(), call.result().shape)}; }

Descriptors infer_squeeze(Check& check) {
  const auto& [type, shape] = check.input();
  Axes axes = check.distinct_axes("axes", {});
  if (!check.has_option("axes")) {
    // A named size might be 1, and the result's rank has to be known.
    const Extents extents = fixed_sizes(shape, "without axes, the input's shape");
    axes = axis_range(0, check.input().rank());
    std::erase_if(axes, [&](int axis) { return extents[axis] != 1; });
  }
  for (const int axis : axes) check.require(shape[axis], kEquals, 1, "dimension {} of input {}", axis, shape);
  return {{type, pick(shape, other_axes(axes, check.input().rank()))}};
}

Descriptors infer_unsqueeze(Check& check) {
  Descriptor result = check.input();
  Extents axes = check.integers("axes");
  const int64_t rank = result.rank() + std::ssize(axes);
  std::ranges::sort(axes);
  if (std::ranges::adjacent_find(axes) != axes.end() || (!axes.empty() && axes.back() >= rank)) {
    fail("axes is {}, but its items must differ and be less than the result's rank, {}", check.sizes("axes"), rank);
  }
  for (const int64_t axis : axes) result.shape.insert(result.shape.begin() + axis, 1);
  return {result};
}

Descriptors infer_expand(Check& check) {
  const Shape& new_shape = check.list("newShape", 0);
  check.require_broadcast("input", check.input().shape, new_shape);
  return {{check.input().type, new_shape}};
}

Values lower_expand(const Lowering& call) { return {expand(call.input(), call.result().shape)}; }

Axes reversed_axes(int rank) {
  const Axes axes = axis_range(0, rank);
  return {axes.rbegin(), axes.rend()};
}

Descriptors infer_transpose(Check& check) {
  const Descriptor& input = check.input();
  if (check.has_option("permutation")) check.list("permutation", 0, input.rank());
  return {{input.type, pick(input.shape, check.distinct_axes("permutation", reversed_axes(input.rank())))}};
}

Values lower_transpose(const Lowering& call) {
  return {transpose(call.input(), call.axes_or("permutation", reversed_axes(call.input()->rank())))};
}

Descriptors infer_reverse(Check& check) {
  std::ignore = check.distinct_axes("axes", {});
  return like_input(check);
}

Values lower_reverse(const Lowering& call) {
  const Value& x = call.input();
  Shape starts(x->rank(), 0);
  Extents steps(x->rank(), 1);
  for (const int axis : call.axes_or("axes", axis_range(0, x->rank()))) {
    starts[axis] = x->shape()[axis] - 1;
    steps[axis] = -1;
  }
  return {slice(x, starts, steps, x->shape())};
}

Descriptors infer_slice(Check& check) {
  Descriptor result = check.input();
  const int rank = result.rank();
  const Shape& starts = check.list("starts", 0, rank);
  const Shape& sizes = check.list("sizes", 0, rank);
  const Shape strides = check.has_option("strides") ? check.list("strides", 1, rank) : Shape(rank, 1);
  for (int axis = 0; axis < rank; ++axis) {
    check.require(starts[axis] + sizes[axis], kAtMost, result.shape[axis],
                  "for an input of shape {0}, starts[{1}] + sizes[{1}]", check.input().shape, axis);
    result.shape[axis] = ceil_div(sizes[axis], strides[axis]);
  }
  return {result};
}

Values lower_slice(const Lowering& call) {
  const Extents steps = call.has_option("strides") ? call.integers("strides") : Extents(call.input()->rank(), 1);
  return {slice(call.input(), call.sizes("starts"), steps, call.result().shape)};
}

Descriptors infer_split(Check& check) {
  const int axis = check.axis();
  const Dim& whole = check.input().shape[axis];
  const bool equal_parts = std::holds_alternative<Number>(check.option("splits"));
  const int64_t count = equal_parts ? check.integer("splits") : std::ssize(check.sizes("splits"));
  if (count < 1 || count > kMaxTensorCount)
    fail("splits asks for {} parts, but must ask for 1 to {}", count, kMaxTensorCount);

  const Shape parts = equal_parts ? Shape(count, floor_div(whole, count)) : check.list("splits", 0);
  const Dim sum = std::accumulate(parts.begin(), parts.end(), Dim(0));
  if (equal_parts) {
    check.require(whole - sum, kEquals, 0, "the remainder of splitting a size of {} into {} parts", whole, count);
  } else {
    check.require(sum, kEquals, whole, "the sum of splits {}", parts);
  }
  Descriptors results(count, check.input());
  for (int64_t i = 0; i < count; ++i) results[i].shape[axis] = parts[i];
  return results;
}

Values lower_split(const Lowering& call) {
  Values parts;
  Dim start = 0;
  for (const Descriptor& result : call.results()) {
    const Dim& size = result.shape[call.axis()];
    parts.push_back(slice_axis(call.input(), call.axis(), start, size));
    start = start + size;
  }
  return parts;
}

Descriptors infer_concat(Check& check) {
  const int joined = check.axis();
  Descriptor result = check.input();
  for (size_t i = 1; i < check.operands().size(); ++i) {
    const Descriptor& part = *check.operands()[i];
    if (part.type != result.type || part.rank() != result.rank()) {
      fail("inputs[{}] is {}, but must have the data type and rank of inputs[0], {}", i, part, check.input());
    }
    for (const int axis : other_axes({joined}, result.rank())) {
      check.require(part.shape[axis], kEquals, result.shape[axis], "dimension {} of inputs[{}] {}", axis, i,
                    part.shape);
    }
    result.shape[joined] = result.shape[joined] + part.shape[joined];
  }
  return {result};
}

Values lower_concat(const Lowering& call) { return {concat(call.operands(), call.axis())}; }

Descriptors infer_tile(Check& check) {
  Descriptor result = check.input();
  const Shape& repetitions = check.list("repetitions", 0, result.rank());
  for (int axis = 0; axis < result.rank(); ++axis) result.shape[axis] = result.shape[axis] * repetitions[axis];
  return {result};
}

/// Each axis that repeats gets a new one in front of it, which is expanded.
Values lower_tile(const Lowering& call) {
  const Value& x = call.input();
  Shape single;
  Shape repeated;
  for (int axis = 0; axis < x->rank(); ++axis) {
    if (const Dim& times = call.sizes("repetitions")[axis]; times != 1) {
      single.emplace_back(1);
      repeated.push_back(times);
    }
    single.push_back(x->shape()[axis]);
    repeated.push_back(x->shape()[axis]);
  }
  return {reshape(expand(reshape(x, single), repeated), call.result().shape)};
}

}  // namespace

void add_layout(Table& table) {
  using enum OptionKind;
  table.add("reshape", {{"input"}}, {positional("newShape", kSizes)}, infer_reshape, lower_reshape);
  table.add("squeeze", {{"input"}}, {option("axes", kIntegers)}, infer_squeeze, lower_reshape).extension = true;
  table.add("unsqueeze", {{"input"}}, {positional("axes", kIntegers)}, infer_unsqueeze, lower_reshape).extension = true;
  table.add("expand", {{"input"}}, {positional("newShape", kSizes)}, infer_expand, lower_expand);
  table.add("transpose", {{"input"}}, {option("permutation", kIntegers)}, infer_transpose, lower_transpose);
  table.add("reverse", {{"input"}}, {option("axes", kIntegers)}, infer_reverse, lower_reverse);
  table.add("slice", {{"input"}},
            {positional("starts", kSizes), positional("sizes", kSizes), option("strides", kIntegers)}, infer_slice,
            lower_slice);
  table
      .add("split", {{"input", kAnyType, {.min = 1}}}, {positional("splits", kSplits), option("axis", kUnsigned, 0)},
           infer_split, lower_split)
      .sequence_result = true;
  table.add("concat", {{.name = "inputs", .ranks = {.min = 1}, .passing = Passing::kSequence}},
            {positional("axis", kUnsigned)}, infer_concat, lower_concat);
  table.add("tile", {{"input"}}, {positional("repetitions", kIntegers)}, infer_tile, lower_tile);
}

}  // namespace weft
