// Reductions, and the operators that are built on them: softmax and the normalizations.
#include <utility>

#include "formats/onnx/export/step.h"
#include "ops/window.h"

namespace weft::onnx::exporter {
namespace {

Rule reduction(std::string_view op) {
  return [op](const Step& s) {
    const Axes axes = s.axes_or("axes", axis_range(0, s.rank()));
    // Engines disagree on what no axes mean, so a new one stands in for them.
    const Value x = axes.empty() ? unsqueeze(s.input(), {0}) : s.input();
    const bool is_unsigned = x.type == Element::kUint32 || x.type == Element::kUint64;
    return node(op == "ReduceL1" && is_unsigned ? "ReduceSum" : op, {x, s.writer.axes(axes.empty() ? Axes{0} : axes)},
                {{"keepdims", s.flag("keepDimensions") && !axes.empty()}});
  };
}

Rule position(std::string_view op) {
  return [op](const Step& s) {
    return s.writer.add(op, {sortable(s.input())}, {Element::kInt64},
                        {{"axis", s.axis()}, {"keepdims", s.flag("keepDimensions")}});
  };
}

Value cumulative_sum(const Step& s) {
  return node("CumSum", {widen(s.input()), s.writer.size(s.axis())},
              {{"exclusive", s.flag("exclusive")}, {"reverse", s.flag("reversed")}});
}

/// Combines each element with the result for the one before it, or with `start`.
Value accumulate(const Step& s, Number start, Value (*combine)(const Value&, const Value&)) {
  const Axes others = other_axes({s.axis()}, s.rank());
  const Axes order = concatenated({s.axis()}, others);
  // Engines refuse to scan nothing, so an axis that may be empty gets one more element.
  const Dim& length = s.shape()[s.axis()];
  const Shape none(s.rank(), 0);
  Shape extra = none;
  extra[0] = provably_at_most(1, length) ? 0 : 1;
  const Value x = pad(transpose(widen(s.input()), order), none, extra, 0);
  const Type item = {x.type, pick(s.shape(), others)};
  const auto body =
      s.writer.subgraph({item, item}, {item, item}, [&](const Values& in) { return Values(2, combine(in[0], in[1])); });
  const Values totals = s.writer.add("Scan", {filled(s.writer, x.type, item.shape, start), x}, {x.type, x.type},
                                     {{"body", body}, {"num_scan_inputs", 1}});
  return transpose(extra == none ? totals[1] : slice(totals[1], {0}, {0}, {length}, {1}), inverse(order));
}

Value log_add_exp(const Value& a, const Value& b) {
  const Value larger = node("Max", {a, b});
  const Value gap = where(test("Equal", {a, b}), like(a, 0), node("Min", {a, b}) - larger);  // also for infinities
  return larger + node("Softplus", {gap});
}

/// The input with its axes in `order`, then a scale and a bias of `shape`, which ONNX doesn't let a node leave out.
Values with_scale_and_bias(const Step& s, const Axes& order, const Shape& shape) {
  const Value x = transpose(s.input(), order);
  const Value scale = s.operand("scale");
  const Value bias = s.operand("bias");
  return {x, scale ? scale : filled(s.writer, x.type, shape, 1), bias ? bias : filled(s.writer, x.type, shape, 0)};
}

Attributes epsilon_of(const Step& s) { return {{"epsilon", s.real("epsilon")}}; }

Value batch_normalization(const Step& s) {
  const bool is_vector = s.rank() == 1;
  Axes order = axis_range(0, s.rank());
  if (!is_vector) std::swap(order[1], order[s.axis()]);
  Values inputs = concatenated(with_scale_and_bias(s, order, s.shape(1)), {s.operand("mean"), s.operand("variance")});
  if (is_vector) inputs[0] = unsqueeze(inputs[0], {0});
  const Value y = node("BatchNormalization", inputs, epsilon_of(s));
  return is_vector ? squeeze(y, {0}) : transpose(y, order);
}

Value instance_normalization(const Step& s) {
  const Axes order = relayout(s.choice("layout"), "nchw");
  const Values inputs = with_scale_and_bias(s, order, {s.shape()[order[1]]});
  return transpose(node("InstanceNormalization", inputs, epsilon_of(s)), inverse(order));
}

Value layer_normalization(const Step& s) {
  const Axes axes = s.axes_or("axes", axis_range(1, s.rank()));
  const Axes order = concatenated(other_axes(axes, s.rank()), axes);
  Values inputs = with_scale_and_bias(s, order, pick(s.shape(), axes));
  const Attributes attributes = concatenated(epsilon_of(s), {{"axis", s.rank() - std::ssize(axes)}});
  if (!axes.empty()) return transpose(node("LayerNormalization", inputs, attributes), inverse(order));
  for (Value& input : inputs) input = unsqueeze(input, {-1});
  return squeeze(node("LayerNormalization", inputs, attributes), {-1});
}

}  // namespace

Rules reduction_rules() {
  return {
      {"reduceL1", reduction("ReduceL1")},
      {"reduceL2", reduction("ReduceL2")},
      {"reduceLogSum", reduction("ReduceLogSum")},
      {"reduceLogSumExp", reduction("ReduceLogSumExp")},
      {"reduceMax", reduction("ReduceMax")},
      {"reduceMean", reduction("ReduceMean")},
      {"reduceMin", reduction("ReduceMin")},
      {"reduceProduct", reduction("ReduceProd")},
      {"reduceSum", reduction("ReduceSum")},
      {"reduceSumSquare", reduction("ReduceSumSquare")},
      {"argMax", position("ArgMax")},
      {"argMin", position("ArgMin")},
      {"cumulativeSum", cumulative_sum},
      {"cumulativeProduct", [](const Step& s) { return accumulate(s, 1, operator*); }},
      {"cumulativeLogSumExp", [](const Step& s) { return accumulate(s, -kInfinity, log_add_exp); }},
      {"softmax", [](const Step& s) { return node("Softmax", s.inputs(), {{"axis", s.axis()}}); }},
      {"batchNormalization", batch_normalization},
      {"instanceNormalization", instance_normalization},
      {"layerNormalization", layer_normalization},
  };
}

}  // namespace weft::onnx::exporter
