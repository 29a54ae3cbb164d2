#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "backends/reference/values.h"
#include "ops/call.h"

namespace weft::reference {

/// One operation, with its operands at hand and its results allocated. At least one result has elements.
struct Step {
  const Call& call;
  const Bindings& bindings;
  std::span<const std::optional<Tensor>> inputs;
  std::span<Tensor> results;
  uint64_t run;  ///< How many runs of the graph began before this one.

  [[nodiscard]] const Tensor& input(size_t index = 0) const { return inputs[index].value(); }
  [[nodiscard]] Tensor& result() const { return results.front(); }
  /// Of the first operand.
  [[nodiscard]] int rank() const { return static_cast<int>(input().extents().size()); }

  /// An optional float operand, or `fallback` if it was left out, broadcast to `extents`.
  [[nodiscard]] std::vector<double> operand_or(std::string_view name, double fallback, const Extents& extents) const {
    const std::optional<Tensor>& operand = inputs[call.operand_index(name)];
    return operand ? load_broadcast<double>(*operand, extents) : std::vector(element_count(extents), fallback);
  }

  [[nodiscard]] int axis() const { return static_cast<int>(call.integer("axis")); }
  /// A list option under this run's bindings, or `fallback` if it was left out.
  [[nodiscard]] Extents list(std::string_view name, const Extents& fallback = {}) const {
    return call.has_option(name) ? weft::evaluate(call.sizes(name), bindings) : fallback;
  }
  [[nodiscard]] Axes axes(std::string_view name, const Axes& fallback) const {
    const Extents axes = list(name, {fallback.begin(), fallback.end()});
    return {axes.begin(), axes.end()};
  }
};

/// Fills a step's results.
using Rule = std::function<void(const Step&)>;
/// By operator name.
using Rules = std::map<std::string_view, Rule>;

Rules elementwise_rules();
Rules gathering_rules();
Rules matrix_rules();
Rules movement_rules();
Rules normalization_rules();
Rules quantization_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules resampling_rules();
Rules selection_rules();
Rules signal_rules();
Rules window_rules();

}  // namespace weft::reference
