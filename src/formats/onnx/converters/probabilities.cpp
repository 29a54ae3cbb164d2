#include "formats/onnx/converters/probabilities.h"

#include <algorithm>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

/// log(sum(exp(x))) for a float32 x whose largest element is 0. That one's term, which is 1, stays out of the sum, or a
/// result near zero would be rounded away.
Value log_sum_exp_of_shifted(Node& n, const Value& shifted, const Options& along) {
  const Value is_largest = n.cast(n.call_with("equal", shifted, 0), shifted.type);
  const Value smaller = n.call("reduceSum", {n.call("sub", {n.call("exp", {shifted}), is_largest})}, along);
  const Value ties = n.call_with("sub", n.call("reduceSum", {is_largest}, along), 1);
  return log_one_plus(n, n.call("add", {smaller, ties}));
}

Options keeping(const Shape& axes) { return {{"axes", axes}, {"keepDimensions", true}}; }

/// The operation that gives `id`, if it is an `op`.
const Operation* made_by(const Graph& graph, std::string_view op, std::optional<OperandId> id) {
  const auto found = std::find_if(graph.operations.rbegin(), graph.operations.rend(), [&](const Operation& operation) {
    return std::ranges::count(operation.outputs, id) > 0;
  });
  return found != graph.operations.rend() && found->call.op->name == op ? &*found : nullptr;
}

Value value_of(const Graph& graph, std::optional<OperandId> id) { return {graph[id.value()].descriptor, *id}; }

/// A softmax made again in float32, if `x` is one.
std::optional<Value> wide_softmax(Node& n, const Value& x) {
  const Graph& graph = n.builder().graph();
  const Operation* softmax = made_by(graph, "softmax", x.id);
  if (softmax == nullptr) return std::nullopt;
  const Options axis = {{"axis", softmax->call.number("axis")}};
  return n.call("softmax", {widened(n, value_of(graph, softmax->inputs[0]))}, axis);
}

}  // namespace

Value log_softmax_along(Node& n, const Value& x, int axis) {
  const Value wide = widened(n, x);
  const Value shifted = n.call("sub", {wide, n.call("reduceMax", {wide}, keeping({axis}))});
  return n.cast(n.call("sub", {shifted, log_sum_exp_of_shifted(n, shifted, keeping({axis}))}), x.type);
}

Value logarithm(Node& n) {
  const Value& x = n.input(0);
  const Graph& graph = n.builder().graph();
  const auto source = [&](const Operation* reader, size_t operand, std::string_view op) {
    return reader != nullptr ? made_by(graph, op, reader->inputs[operand]) : nullptr;
  };
  const Operation* sum = made_by(graph, "reduceSum", x.id);
  const Operation* shift = source(source(sum, 0, "exp"), 0, "sub");
  const Operation* largest = source(shift, 1, "reduceMax");
  if (largest == nullptr || largest->inputs[0] != shift->inputs[0] || !largest->call.flag("keepDimensions") ||
      !sum->call.has_option("axes") || !largest->call.has_option("axes") ||
      largest->call.sizes("axes") != sum->call.sizes("axes")) {
    return n.call("log", {x});
  }
  const Options along = keeping(sum->call.sizes("axes"));
  const Value shifted = widened(n, value_of(graph, shift->outputs[0]));
  return typed(n.reshape(n.cast(log_sum_exp_of_shifted(n, shifted, along), x.type), x.shape), type_of(x));
}

std::optional<Value> unrounded_probabilities(Node& n, const Value& x) {
  if (x.type != DataType::kFloat16) return std::nullopt;
  const Graph& graph = n.builder().graph();
  const Operation* mask = made_by(graph, "where", x.id);
  if (mask == nullptr) return wide_softmax(n, x);
  const Value condition = value_of(graph, mask->inputs[0]);
  const Value yes = value_of(graph, mask->inputs[1]);
  const Value no = value_of(graph, mask->inputs[2]);
  if (const auto wide = wide_softmax(n, no)) return n.call("where", {condition, widened(n, yes), wide});
  if (const auto wide = wide_softmax(n, yes)) return n.call("where", {condition, wide, widened(n, no)});
  return std::nullopt;
}

}  // namespace weft::onnx
