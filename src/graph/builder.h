#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "graph/control.h"
#include "graph/graph.h"

namespace weft {

using Operands = std::vector<std::optional<OperandId>>;
using Options = std::vector<std::pair<std::string_view, OptionValue>>;

enum class Strictness : uint8_t {
  kLenient,  ///< Allows what imported models need: empty tensors, and outputs that are inputs or constants.
  kStrict,   ///< Refuses those, as the WebNN specification does.
};

/// What one turn of a loop gives.
struct Turn {
  std::vector<OperandId> results;  ///< The next carried values, then any items to stack.
  Dim proceed = 1;                 ///< 0 ends the loop.
};
using LoopBody = std::function<Turn(OperandId number, const std::vector<OperandId>& carried)>;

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

  // Control operations, as graph/control.h describes them. Sizes that can't be proved become late ones.

  /// A late size for each element of a small integer tensor.
  Shape read_sizes(OperandId integers, std::string label);
  /// Sets aside the calls that `fill` makes, with what it returns as the results. If it throws, they are dropped.
  Block block(const std::function<std::vector<OperandId>()>& fill);
  /// Makes the block run unconditionally, so that its results can be used as they are.
  void append(Block block);
  std::vector<OperandId> branch(const Dim& condition, Block if_true, Block if_false, std::string label);
  /// Returns the last carried values, then the stacks. `body` may be called several times, and its last call counts.
  std::vector<OperandId> loop(const Dim& limit, const std::vector<OperandId>& initial, const LoopBody& body,
                              std::string label);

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
  static std::string condition_of(const Requirement& requirement);

  Block collect(const std::function<void(Block&)>& fill);
  Block settle_loop(const std::vector<OperandId>& initial, const LoopBody& body, Dim& proceed);
  std::vector<OperandId> add_control(Control control, Operands inputs, std::vector<Descriptor> results,
                                     std::string label);
  std::string late_name();

  Strictness strictness_ = Strictness::kLenient;
  Graph graph_;
  std::unordered_set<std::string> input_names_;
  std::unordered_set<std::string> conditions_;  // of the requirements so far, so that each is kept once
  int open_blocks_ = 0;
  int64_t late_names_ = 0;
};

}  // namespace weft
