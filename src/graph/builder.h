#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace weft {

using Operands = std::vector<std::optional<OperandId>>;
using Options = std::vector<std::pair<std::string_view, OptionValue>>;

enum class Strictness : uint8_t {
  kLenient,  ///< Allows what imported models need: empty tensors, and outputs that are inputs or constants.
  kStrict,   ///< Refuses those, as the WebNN specification does.
};

/// The only way to make a Graph. Each call is checked against the operator table; one that throws changes nothing.
class Builder {
 public:
  explicit Builder(Strictness strictness) : strictness_(strictness) {}
  Builder() = default;

  /// `bounds` are the largest values of any of the descriptor's named sizes. A name has one bound in the whole graph.
  OperandId input(const std::string& name, Descriptor descriptor, const Bindings& bounds = {});
  OperandId constant(Tensor tensor);

  /// `operands` are in the table's order, and trailing optional ones may be left off. `options` are all the other
  /// arguments, under WebNN's names.
  std::vector<OperandId> call(std::string_view name, Operands operands, const Options& options = {},
                              std::string label = {});

  /// Adds a condition of the caller's own.
  void require(Requirement requirement);

  /// The graph so far, without its outputs.
  [[nodiscard]] const Graph& graph() const { return graph_; }

  /// Drops the operations and constants that no output needs. Inputs stay, and operands keep their ids.
  Graph build(const std::vector<std::pair<std::string, OperandId>>& outputs) &&;

 private:
  /// Checks what can be known before sizes are bound.
  void check_limits(std::string_view subject, const Descriptor& descriptor) const;
  void check_bounds(std::string_view subject, const Shape& shape, const Bindings& bounds) const;
  [[nodiscard]] bool is_strict() const { return strictness_ == Strictness::kStrict; }
  OperandId add(OperandInfo operand);
  /// Throws unless the operand is this builder's.
  [[nodiscard]] const Descriptor& descriptor(OperandId id) const;

  Strictness strictness_ = Strictness::kLenient;
  Graph graph_;
  std::unordered_set<std::string> input_names_;
  std::unordered_set<std::string> conditions_;  // of the requirements so far, so that each is kept once
};

}  // namespace weft
