// Reductions, global pools among them.
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

Converter reduce(std::string_view op) {
  return [op](Node& n) {
    const Value& x = n.input(0);
    Axes axes = normalize_axes(n.constant_list("axes", 1).value_or(Extents{}), x.rank());
    if (!n.flag("noop_with_empty_axes") && axes.empty()) axes = axis_range(0, x.rank());
    return n.call(op, {x}, {{"axes", to_option(axes)}, {"keepDimensions", n.flag("keepdims", true)}});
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
    return n.call("sub", {n.sizes({DataType::kInt64, {}}, {x.shape[axis] - 1}), from_end});
  };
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
      {"GlobalAveragePool", global_pool("reduceMean")},
      {"GlobalMaxPool", global_pool("reduceMax")},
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
