// Operators that read or write elements at positions that an input gives.
#include <algorithm>
#include <string>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

Value gather(Node& n) {
  return looked_up(n, n.input(0), n.input(1), normalize_axis(n.integer("axis", 0), n.input(0).rank()));
}

/// The part of the data that GatherElements or ScatterElements can reach. Unlike WebNN's, their indices may be smaller
/// than the data on every axis.
Value reachable(Node& n, Value data, int axis) {
  const Value& indices = n.input(1);
  check_rank(indices, {data.rank(), data.rank()}, "indices");
  for (const int other : other_axes({axis}, data.rank())) data = part_of(n, data, other, 0, indices.shape[other]);
  return data;
}

Value gather_elements(Node& n) {
  const int axis = normalize_axis(n.integer("axis", 0), n.input(0).rank());
  return n.call("gatherElements", {reachable(n, n.input(0), axis), n.input(1)},
                {{"axis", axis}, {"outOfRange", "error"}});
}

/// The batch axes become one, and each index tuple begins with its position there.
Value gather_nd(Node& n) {
  const Value& x = n.input(0);
  const Value& indices = n.input(1);
  const Options strict = {{"outOfRange", "error"}};
  const int64_t batch_axes = n.integer("batch_dims", 0);
  if (batch_axes == 0) return n.call("gatherND", {x, indices}, strict);
  if (batch_axes < 0 || batch_axes >= std::min(x.rank(), indices.rank())) {
    fail("batch_dims is {}, but must be from 0 to below the ranks of {} and {}", batch_axes, x.shape, indices.shape);
  }
  const int first = static_cast<int>(batch_axes);
  const int last = indices.rank() - 1;
  for (int axis = 0; axis < first; ++axis) {
    n.require(indices.shape[axis], Relation::kEquals, x.shape[axis], text("batch size {} of the indices", axis));
  }
  const Dim batch = count_between(x.shape, 0, first);
  const Dim tuples = count_between(indices.shape, first, last);
  const Value prefix = n.expand(n.cast(count_up(n, batch, 3), indices.type), {batch, tuples, 1});
  const Value whole =
      n.call("concat", {prefix, n.reshape(indices, {batch, tuples, indices.shape[last]})}, {{"axis", 2}});
  const Value data = n.reshape(x, concatenated({batch}, pick(x.shape, axis_range(first, x.rank()))));
  const Value found = n.call("gatherND", {data, whole}, strict);
  return n.reshape(
      found, concatenated(pick(indices.shape, axis_range(0, last)), pick(found.shape, axis_range(2, found.rank()))));
}

Value scatter_into(Node& n, std::string_view op, const Value& data, const Options& options) {
  const auto apply = [&](const Value& into, const Value& updates, std::string_view reduction) {
    return n.call(op, {into, n.input(1), updates},
                  concatenated(options, {{"outOfRange", "error"}, {"reduction", std::string(reduction)}}));
  };
  const std::string_view reduction = n.choice("reduction", {"none", "add", "mul", "min", "max", "mean"});
  // A sum of bools saturates.
  if (reduction != "mean") return apply(data, n.input(2), data.is_bool && reduction == "add" ? "max" : reduction);

  const Value ones = n.scalar(DataType::kInt32, 1);
  DataType wide = DataType::kFloat32;
  if (!is_float(data.type)) wide = data.type == DataType::kUint64 ? data.type : DataType::kInt64;
  const Value counts = n.cast(apply(n.expand(ones, data.shape), n.expand(ones, n.input(2).shape), "add"), wide);
  Value sums = apply(n.cast(data, wide), n.cast(n.input(2), wide), "add");
  if (!is_float(wide)) sums = n.call("sub", {sums, n.call("modulusFloor", {sums, counts})});  // it rounds down
  return n.cast(n.call("div", {sums, counts}), data.type);
}

Value scatter_nd(Node& n) { return scatter_into(n, "scatterND", n.input(0), {}); }

Value scatter_elements(Node& n) {
  const Value& x = n.input(0);
  const int axis = normalize_axis(n.integer("axis", 0), x.rank());
  Value result = scatter_into(n, "scatterElements", as_bool(reachable(n, x, axis), x.is_bool), {{"axis", axis}});
  // What the indices can't reach is put back, an axis at a time.
  for (const int other : other_axes({axis}, x.rank())) {
    if (result.shape[other] == x.shape[other]) continue;
    Shape starts(x.rank(), 0);
    Shape sizes = result.shape;
    starts[other] = result.shape[other];
    sizes[other] = x.shape[other] - result.shape[other];
    result =
        n.call("concat", {result, n.call("slice", {x}, {{"starts", starts}, {"sizes", sizes}})}, {{"axis", other}});
  }
  return result;
}

Value reverse_sequence(Node& n) {
  const Value& x = n.input(0);
  check_rank(x, {2, kMaxRank}, "the input");
  const int time_axis = normalize_axis(n.integer("time_axis", 0), 2);
  const int batch_axis = normalize_axis(n.integer("batch_axis", 1), 2);
  if (time_axis == batch_axis) fail("time_axis and batch_axis must differ");
  const Value times = count_up(n, x.shape[time_axis], 3 - time_axis);
  const Value lengths = n.reshape(n.input(1), concatenated({x.shape[batch_axis]}, Shape(2 - batch_axis, 1)));
  n.require(n.read_sizes(n.call("reduceMin", {lengths}))[0], Relation::kAtLeast, 0, "the shortest length");
  const Value mirrored = n.call("sub", {n.call_with("sub", lengths, 1), times});
  const Value sources = n.call("where", {n.call("lesser", {times, lengths}), mirrored, times});
  // A pair of indices moves a whole row.
  Arguments pairs(2);
  pairs[time_axis] = sources;
  pairs[batch_axis] = n.expand(n.cast(count_up(n, x.shape[batch_axis], 3 - batch_axis), sources.type), sources.shape);
  return n.call("gatherND", {x, n.call("concat", pairs, {{"axis", 2}})}, {{"outOfRange", "error"}});
}

Value one_hot(Node& n) {
  const int rank = n.input(0).rank() + 1;
  const int axis = normalize_axis(n.integer("axis", -1), rank);
  const Dim depth = n.read_sizes(n.reshape(n.cast(n.input(1), DataType::kInt64), {}))[0];
  Shape shape = n.input(0).shape;
  shape.insert(shape.begin() + axis, 1);
  const Value given = n.reshape(n.cast(n.input(0), DataType::kInt64), shape);
  const Value hot =
      n.call("where", {n.call_with("lesser", given, 0), n.call("add", {given, size_scalar(n, depth)}), given});
  const Values off_and_on = n.call_many("split", {n.reshape(n.input(2), {2})}, {{"splits", 2}});
  return n.call("where", {n.call("equal", {hot, count_up(n, depth, rank - axis)}), off_and_on[1], off_and_on[0]});
}

}  // namespace

Converters gathering_converters() {
  Converters converters = {
      {"Gather", gather},
      {"GatherElements", gather_elements},
      {"GatherND", gather_nd},
      {"ReverseSequence", reverse_sequence},
      {"Scatter", scatter_elements},
      {"ScatterElements", scatter_elements},
      {"ScatterND", scatter_nd},
  };
  for (auto& [name, converter] : converters) converter = keeping_bool(converter);
  converters.emplace("OneHot", keeping_bool(one_hot, 2));
  return converters;
}

}  // namespace weft::onnx
