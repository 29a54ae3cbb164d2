// Operators that select or sort elements by their values.
#include <optional>
#include <utility>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

Value filled_with(Node& n, int64_t value, const Shape& shape) { return n.expand(size_scalar(n, value), shape); }

/// The flat positions of the elements that are not zero.
Value nonzero_positions(Node& n, const Value& x) {
  const Value flags = n.cast(n.call_with("notEqual", flattened(n, x), 0), DataType::kInt32);
  const Dim count = read_counts(n, n.call("reduceSum", {flags}))[0];
  // Each position goes to its place counting from 1, and those of zeros all go to place 0.
  const Value places = n.call("mul", {n.call("cumulativeSum", {flags}, {{"axis", 0}}), flags});
  const Value found = n.call("scatterND", {filled_with(n, 0, {count + 1}), n.reshape(places, {flags.shape[0], 1}),
                                           count_up(n, flags.shape[0])});
  return part_of(n, found, 0, 1, count);
}

/// Flat positions in a tensor of `shape` as coordinates, a row for each axis.
Value coordinates_of(Node& n, const Value& positions, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  if (rank == 1) return n.reshape(positions, {1, positions.shape[0]});
  Shape strides;
  for (int axis = 0; axis < rank; ++axis) strides.push_back(count_between(shape, axis + 1, rank));
  const auto column = [&](const Shape& sizes) { return n.reshape(size_vector(n, sizes), {rank, 1}); };
  return n.call("modulusTruncate", {n.call("div", {positions, column(strides)}), column(shape)});
}

Value nonzero(Node& n) { return coordinates_of(n, nonzero_positions(n, n.input(0)), n.input(0).shape); }

/// The input and the attribute `axis`, or without one, the input as a vector.
std::pair<Value, int> input_and_axis(Node& n) {
  const std::optional<int64_t> axis = n.attribute<int64_t>("axis");
  if (!axis) return {flattened(n, n.input(0)), 0};
  return {n.input(0), normalize_axis(*axis, n.input(0).rank())};
}

Value compress(Node& n) {
  const auto [x, axis] = input_and_axis(n);
  check_rank(n.input(1), {1, 1}, "the condition");
  return looked_up(n, x, nonzero_positions(n, n.input(1)), axis);
}

/// The sorted elements, and where each was.
Values sort_along(Node& n, const Value& x, int axis) {
  return n.call_many("topK", {x}, {{"k", Shape{x.shape[axis]}}, {"axis", axis}, {"largest", false}});
}

/// For each element of a matrix, how many distinct values in its row are less. All NaNs count as one value.
Value ranks_in_rows(Node& n, const Value& x) {
  const Values sorted = sort_along(n, x, 1);
  const Value& value = sorted[0];
  const Value before = looked_up(n, value, n.call_with("max", n.call_with("sub", count_up(n, x.shape[1]), 1), 0), 1);
  const Value is_new = n.call("logicalAnd", {n.call("notEqual", {value, before}), n.call("equal", {before, before})});
  const Value ranks = n.call("cumulativeSum", {n.cast(is_new, DataType::kInt64)}, {{"axis", 1}});
  return n.call("scatterElements", {ranks, sorted[1], ranks}, {{"axis", 1}});
}

/// The same for whole slices, compared element by element. Each round merges the ranks of two neighbouring parts.
Value ranks_of_slices(Node& n, const Value& x, int axis) {
  const Axes others = other_axes({axis}, x.rank());
  const Dim& count = x.shape[axis];
  int64_t parts = known_size(element_count(pick(x.shape, others)), "the size of a slice");
  if (parts == 0) return filled_with(n, 0, {count});
  const Value columns = permuted(n, x, concatenated(others, {axis}));
  Value ranks = ranks_in_rows(n, n.reshape(columns, {parts, count}));
  while (parts > 1) {
    ranks = padded_to(n, ranks, 0, parts + parts % 2);
    parts = (parts + 1) / 2;
    const Values pair = n.call_many("split", {n.reshape(ranks, {parts, 2, count})}, {{"splits", 2}, {"axis", 1}});
    const Value merged = n.call("add", {n.call("mul", {pair[0], size_scalar(n, count)}), pair[1]});
    ranks = ranks_in_rows(n, n.reshape(merged, {parts, count}));
  }
  return flattened(n, ranks);
}

Values unique(Node& n) {
  const auto [x, axis] = input_and_axis(n);
  const Dim& length = x.shape[axis];
  Value groups = ranks_of_slices(n, x, axis);
  const Dim count = read_counts(n, n.call("reduceMax", {n.call_with("add", groups, 1)}))[0];
  const auto for_each_group = [&](const Dim& start, const Value& items, const char* reduction) {
    return n.call("scatterElements", {n.expand(size_scalar(n, start), {count}), groups, items},
                  {{"reduction", reduction}});
  };
  Value firsts = for_each_group(length, count_up(n, length), "min");
  if (!n.flag("sorted", true)) {
    const Values sorted = sort_along(n, firsts, 0);
    firsts = sorted[0];
    groups = looked_up(n, sort_along(n, sorted[1], 0)[1], groups);  // sorting a permutation inverts it
  }
  return {as_bool(looked_up(n, x, firsts, axis), n.input(0).is_bool), firsts, groups,
          for_each_group(0, filled_with(n, 1, {length}), "add")};
}

Values top_k(Node& n) {
  n.ignore("sorted");  // sorted results are right either way
  const Shape k = n.opset() < 10 ? Shape{n.required<int64_t>("k")} : n.sizes_input(1);
  const int axis = normalize_axis(n.integer("axis", -1), n.input(0).rank());
  return n.call_many("topK", {n.input(0)}, {{"k", k}, {"axis", axis}, {"largest", n.flag("largest", true)}});
}

Value box_corners(Node& n) {
  const Value& boxes = n.input(0);
  if (!n.flag("center_point_box")) return boxes;
  const Values parts = n.call_many("split", {boxes}, {{"splits", 2}, {"axis", 2}});
  const Value half = n.call_with("mul", parts[1], 0.5);
  return n.call("concat", {n.call("sub", {parts[0], half}), n.call("add", {parts[0], half})}, {{"axis", 2}});
}

Value non_max_suppression(Node& n) {
  const Value& scores = n.input(1);
  check_rank(scores, {3, 3}, "scores");
  const auto number = [&](size_t index) {
    return n.optional_input(index) ? std::optional(n.reshape(n.input(index), {})) : std::nullopt;
  };
  const Dim most = min(number(2) ? read_counts(n, *number(2))[0] : 0, scores.shape[2]);
  const Value kept =
      n.call("nonMaxSuppression", {box_corners(n), scores, number(3).value_or(n.scalar(scores.type, 0)), number(4)},
             {{"count", Shape{most}}});
  // The padding is cut first, since the limit is often far above what is kept.
  const Value is_used = n.call_with("greaterOrEqual", n.call("reduceMax", {kept}, {{"axes", Shape{0, 1}}}), 0);
  const Dim widest = read_counts(n, n.call("reduceSum", {n.cast(is_used, DataType::kInt32)}))[0];
  const Value boxes = part_of(n, kept, 2, 0, widest);
  const Value positions = nonzero_positions(n, n.call_with("add", boxes, 1));
  const Value batch_and_class = part_of(n, coordinates_of(n, positions, boxes.shape), 0, 0, 2);
  const Value box = n.reshape(looked_up(n, flattened(n, boxes), positions), {1, positions.shape[0]});
  return n.call("transpose", {n.call("concat", {batch_and_class, box}, {{"axis", 0}})});
}

}  // namespace

Converters selection_converters() {
  return {
      {"Compress", keeping_bool(compress)},
      {"NonMaxSuppression", non_max_suppression},
      {"NonZero", nonzero},
      {"TopK", top_k},
      {"Unique", unique},
  };
}

}  // namespace weft::onnx
