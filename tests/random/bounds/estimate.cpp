#include "random/bounds/estimate.h"

#include <optional>
#include <utility>

#include "backends/reference/reference.h"
#include "core/error.h"
#include "random/bounds/fusion.h"
#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

const Rule& rule_for(std::string_view name) {
  static const Rules rules = [] {
    Rules all;
    for (const auto family : {elementwise_rules, linear_rules, monotonic_rules, recurrent_rules, rowwise_rules}) {
      all.merge(family());
    }
    return all;
  }();
  const auto found = rules.find(name);
  if (found == rules.end()) fail("no rule bounds the error of {}", name);
  return found->second;
}

/// Fits a rule's bounds to the result's type.
Estimate settle(const Call& call, const Tensor& value, std::span<const Interval> bounds) {
  Estimate result = exactly(value);
  const bool is_cast = call.op->name == "cast";  // which really rounds
  for (size_t i = 0; i < bounds.size(); ++i) {
    if (!is_float(value.type()) && !bounds[i].is_unknown()) continue;
    const double expected = result.bounds[i].low;
    const Interval bound = value.type() == DataType::kFloat16 && !is_cast ? maybe_float16(bounds[i]) : bounds[i];
    if (!bound.contains(expected)) {
      fail("the reference gives {} for element {} of {}, outside [{}, {}]", expected, i, call.place(), bound.low,
           bound.high);
    }
    result.bounds[i] = bound;
  }
  return result;
}

}  // namespace

int64_t Step::terms() const {
  if (!call.op->name.ends_with("Pool2d")) return std::ssize(bounds()) / result().size();
  if (call.has_option("windowDimensions")) return element_count(call.integers("windowDimensions"));
  return extents()[call.choice("layout").find('h')] * extents()[call.choice("layout").find('w')];
}

Intervals Step::broadcast(size_t input) const {
  const Extents& to = result().extents();
  const Extents from = concatenated(Extents(to.size() - extents(input).size(), 1), extents(input));
  if (from == to) return bounds(input);
  Extents sources = {0};
  for (size_t axis = 0; axis < to.size(); ++axis) {
    Extents deeper;
    for (const int64_t source : sources) {
      for (int64_t i = 0; i < to[axis]; ++i) deeper.push_back(source * from[axis] + i * from[axis] / to[axis]);
    }
    sources = std::move(deeper);
  }
  Intervals repeated;
  repeated.reserve(sources.size());
  for (const int64_t source : sources) repeated.push_back(bounds(input)[source]);
  return repeated;
}

std::vector<float> Step::run(const Call& other, const std::function<double(Interval)>& point) const {
  std::vector<std::optional<Tensor>> operands(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i] == nullptr) continue;
    if (i < call.op->operands.size() && call.op->operands[i].name == "indices") {
      ensure(std::ranges::none_of(bounds(i), &Interval::is_unknown), "indices are known");
      operands[i] = inputs[i]->value;
    } else {
      std::ranges::transform(bounds(i), operands[i].emplace(DataType::kFloat32, extents(i)).elements<float>().begin(),
                             std::cref(point));
    }
  }
  Graph graph;
  Operation operation = {other, {}, {}};
  for (const Tensor& tensor : results) {
    operation.outputs.push_back(static_cast<OperandId>(graph.operands.size()));
    graph.operands.push_back({{DataType::kFloat32, to_shape(tensor.extents())}});
  }
  std::vector<float> elements;
  for (const Tensor& tensor : reference::evaluate(graph, operation, operands, bindings)) {
    elements.insert(elements.end(), tensor.elements<float>().begin(), tensor.elements<float>().end());
  }
  return elements;
}

Estimate exactly(const Tensor& value) {
  Intervals bounds(value.size());
  for (int64_t i = 0; i < value.size(); ++i) bounds[i] = value.at(i).as<double>();
  return {value, std::move(bounds)};
}

std::vector<Estimate> estimate(const Graph& graph, const Operation& operation, std::span<const Estimate* const> inputs,
                               const Bindings& bindings) {
  std::vector<std::optional<Tensor>> operands;
  for (const Estimate* input : inputs) operands.push_back(input ? std::optional(input->value) : std::nullopt);
  const std::vector<Tensor> values = reference::evaluate(graph, operation, operands, bindings);

  const auto holds_known_integers = [](const Estimate* input) {
    return !input || (!is_float(input->value.type()) && std::ranges::none_of(input->bounds, &Interval::is_unknown));
  };
  const bool is_exact = !is_float(values[0].type()) && std::ranges::all_of(inputs, holds_known_integers);
  Intervals bounds =
      is_exact ? Intervals() : rule_for(operation.call.op->name)({operation.call, bindings, inputs, values});
  if (is_float(values[0].type())) allow_for_fusion(graph, operation, bindings, bounds);

  std::vector<Estimate> results;
  int64_t start = 0;
  for (const Tensor& value : values) {
    results.push_back(is_exact ? exactly(value)
                               : settle(operation.call, value, std::span(bounds).subspan(start, value.size())));
    start += value.size();
  }
  return results;
}

}  // namespace weft::random_graphs
