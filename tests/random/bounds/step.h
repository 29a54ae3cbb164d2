// What the rules for bounds share. Each of the files that define them holds one class of operators.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <string_view>
#include <vector>

#include "random/bounds/estimate.h"

namespace weft::random_graphs {

inline constexpr double kGeluUlps = 10;
inline constexpr double kHardSwishUlps = 2;

/// One operation, which the reference has run.
struct Step {
  const Call& call;
  const Bindings& bindings;
  std::span<const Estimate* const> inputs;
  std::span<const Tensor> results;

  [[nodiscard]] const Intervals& bounds(size_t input = 0) const { return inputs[input]->bounds; }
  [[nodiscard]] const Extents& extents(size_t input = 0) const { return inputs[input]->value.extents(); }
  [[nodiscard]] int rank() const { return static_cast<int>(extents().size()); }
  [[nodiscard]] int axis() const { return static_cast<int>(call.integer("axis")); }
  [[nodiscard]] const Tensor& result() const { return results.front(); }
  /// Null if it was left out.
  [[nodiscard]] const Estimate* operand(std::string_view name) const { return inputs[call.operand_index(name)]; }
  /// The most elements that one result of a reduction or a pool takes in.
  [[nodiscard]] int64_t terms() const;
  /// An operand's bounds, repeated to the result's shape by broadcasting or in blocks.
  [[nodiscard]] Intervals broadcast(size_t input) const;

  /// The elements of all the results of `other` in float32, for operands in which `point` of each interval stands in
  /// for the element. Indices stay as they are.
  [[nodiscard]] std::vector<float> run(const Call& other, const std::function<double(Interval)>& point) const;
};

/// Bounds the elements of all of a step's results, one result after another, as float32 arithmetic would give them. Of
/// an integer it only matters whether it is unknown.
using Rule = std::function<Intervals(const Step&)>;
/// By operator name.
using Rules = std::map<std::string_view, Rule>;

/// The rule for operators that only choose among elements, and so add no error.
Intervals selection(const Step& step);

Rules elementwise_rules();
Rules linear_rules();
Rules monotonic_rules();
Rules recurrent_rules();
Rules rowwise_rules();

}  // namespace weft::random_graphs
