// Reductions, global pools and running totals.
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

/// Unlike WebNN's, every reduction takes integers.
Value reduce_over(Node& n, std::string_view op, const Value& x, const Axes& axes, bool keeps_axes) {
  const Options options = {{"axes", to_option(axes)}, {"keepDimensions", keeps_axes}};
  if (find_operator(op)->operands[0].types.contains(x.type)) return n.call(op, {x}, options);
  if (op != "reduceMean") return n.cast(n.call(op, {n.cast(x, DataType::kFloat32)}, options), x.type);
  const Value sum = n.call("reduceSum", {byte_size(x.type) < 8 ? n.cast(x, DataType::kInt64) : x}, options);
  return n.cast(n.call("div", {sum, n.cast(size_scalar(n, element_count(pick(x.shape, axes))), sum.type)}), x.type);
}

/// Every axis is split in a kept and a reduced one, of which one has size 1, and those of each kind are brought
/// together.
Value reduce_in_run(Node& n, std::string_view op, const RunTimeAxes& axes, bool keeps_axes, bool none_means_all) {
  Value x = n.input(0);
  const Shape shape = x.shape;
  Value is_reduced = axes.listed();
  if (none_means_all)
    is_reduced = n.call("logicalOr", {is_reduced, n.call_with("equal", size_scalar(n, axes.count()), 0)});
  const Value sizes = size_vector(n, shape);
  const Shape kept = read_counts(n, n.call("where", {is_reduced, size_scalar(n, 1), sizes}));
  const Shape reduced = read_counts(n, n.call("where", {is_reduced, sizes, size_scalar(n, 1)}));
  const int rank = x.rank();
  for (int axis = rank - 2; axis >= 0; --axis) {
    x = n.reshape(x, {count_between(shape, 0, axis), kept[axis], reduced[axis], count_between(kept, axis + 1, rank),
                      count_between(reduced, axis + 1, rank)});
    x = n.call("transpose", {x}, {{"permutation", Shape{0, 1, 3, 2, 4}}});
  }
  const Value totals = reduce_over(n, op, n.reshape(x, {element_count(kept), element_count(reduced)}), {1}, false);
  return n.reshape(totals, keeps_axes ? kept : read_counts(n, looked_up(n, sizes, axes.unlisted())));
}

Converter reduce(std::string_view op) {
  return [op](Node& n) {
    const Value& x = n.input(0);
    const bool keeps_axes = n.flag("keepdims", true);
    const bool none_means_all = !n.flag("noop_with_empty_axes");
    if (const auto axes = RunTimeAxes::of(n, 1, x.rank()))
      return reduce_in_run(n, op, *axes, keeps_axes, none_means_all);
    const Axes axes = normalize_axes(n.constant_list("axes", 1).value_or(Extents{}), x.rank());
    return reduce_over(n, op, x, none_means_all && axes.empty() ? axis_range(0, x.rank()) : axes, keeps_axes);
  };
}

/// The least of no bools is true, where uint8 would give 255.
Value reduce_min(Node& n) {
  const Value least = reduce("reduceMin")(n).values[0];
  return n.input(0).is_bool ? as_bool(n.call_with("notEqual", least, 0)) : least;
}

Converter global_pool(std::string_view op) {
  return [op](Node& n) {
    const Value& x = n.input(0);
    return n.call(op, {x}, {{"axes", to_option(axis_range(2, x.rank()))}, {"keepDimensions", true}});
  };
}

Converter arg_extreme(std::string_view op) {
  return [op](Node& n) {
    const Value& x = n.input(0);
    const int axis = normalize_axis(n.integer("axis", 0), x.rank());
    const Options options = {
        {"axis", axis}, {"keepDimensions", n.flag("keepdims", true)}, {"outputDataType", DataType::kInt64}};
    if (!n.flag("select_last_index")) return n.call(op, {x}, options);
    const Value from_end = n.call(op, {n.call("reverse", {x}, {{"axes", Shape{axis}}})}, options);
    return n.call("sub", {size_scalar(n, x.shape[axis] - 1), from_end});
  };
}

Value running_sum(Node& n, const Value& x, int axis) {
  return n.call("cumulativeSum", {x},
                {{"axis", axis}, {"exclusive", n.flag("exclusive")}, {"reversed", n.flag("reverse")}});
}

Value running_product(Node& n, const Value& x, int axis) {
  const auto in_order = [&](const Value& value) {
    return n.flag("reverse") ? n.call("reverse", {value}, {{"axes", Shape{axis}}}) : value;
  };
  Value factors = in_order(x);
  if (n.flag("exclusive")) {
    Shape one = x.shape;
    one[axis] = 1;
    factors = n.call("concat", {n.expand(n.scalar(x.type, 1), one), factors}, {{"axis", axis}});
  }
  return in_order(n.call("cumulativeProduct", {part_of(n, factors, axis, 0, x.shape[axis])}, {{"axis", axis}}));
}

/// Along the axis in input 1. One that is known only in the run is the middle one of [before, axis, after].
Converter running(Value (*total)(Node&, const Value&, int)) {
  return [=](Node& n) {
    const Value& x = n.input(0);
    const Value axis = n.reshape(n.input(1), {});
    if (axis.constant) return total(n, x, normalize_axis(axis.constant->at(0).as<int64_t>(), x.rank()));
    const Value axes = count_up(n, x.rank());
    const Value side = n.call("sign", {n.call("sub", {axes, looked_up(n, axes, axis)})});
    const Value belongs = n.call("equal", {side, n.call_with("sub", count_up(n, 3, 2), 1)});
    const Value sizes = n.call("where", {belongs, size_vector(n, x.shape), size_scalar(n, 1)});
    const Shape split = read_counts(n, n.call("reduceProduct", {sizes}, {{"axes", Shape{1}}}));
    return n.reshape(total(n, n.reshape(x, split), 1), x.shape);
  };
}

Value running_log_sum_exp(Node& n) {
  return n.call("cumulativeLogSumExp", {n.input(0)},
                {{"axis", normalize_axis(n.integer("axis", 0), n.input(0).rank())}});
}

}  // namespace

std::string_view norm_reduction(Node& n) {
  const int64_t p = n.integer("p", 2);
  if (p != 1 && p != 2) fail(ErrorCode::kNotSupported, "p = {} is not supported; 1 and 2 are", p);
  return p == 1 ? "reduceL1" : "reduceL2";
}

Converters reduction_converters() {
  return {
      {"ArgMax", arg_extreme("argMax")},
      {"ArgMin", arg_extreme("argMin")},
      {"CumProd", running(running_product)},
      {"CumSum", running(running_sum)},
      {"GlobalAveragePool", global_pool("reduceMean")},
      {"GlobalMaxPool", global_pool("reduceMax")},
      {"LogCumSumExp", running_log_sum_exp},
      {"ReduceL1", reduce("reduceL1")},
      {"ReduceL2", reduce("reduceL2")},
      {"ReduceLogSum", reduce("reduceLogSum")},
      {"ReduceLogSumExp", reduce("reduceLogSumExp")},
      {"ReduceMax", keeping_bool(reduce("reduceMax"))},
      {"ReduceMean", reduce("reduceMean")},
      {"ReduceMin", reduce_min},
      {"ReduceProd", reduce("reduceProduct")},
      {"ReduceSum", reduce("reduceSum")},
      {"ReduceSumSquare", reduce("reduceSumSquare")},
  };
}

}  // namespace weft::onnx
