// Operations that steer a run instead of computing. They are outside the operator table, and no back end sees them:
// compiler/stages.h cuts the graph at them.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace weft {

/// Operations that run only when a control operation says so. Its operands are the graph's, so it reads the values and
/// sizes around it directly. Its own are seen outside only as its results.
struct Block {
  std::vector<OperandId> parameters{};
  std::vector<Operation> operations{};
  std::vector<OperandId> results{};
  std::vector<Requirement> requirements{};
  std::vector<std::string> sizes{};  ///< The late sizes that its parameters and operations bind.
};

struct Control {
  enum class Kind : uint8_t {
    /// Binds `sizes` to the elements of the one input.
    kReadSizes,
    /// Gives the results of the first block if `selector` is not 0, and otherwise those of the second.
    kBranch,
    /// Runs the block at most `selector` times, stopping after a turn that leaves `proceed` 0. Its parameters are the
    /// number of the turn and the carried values, which start as the inputs. Its results are the next carried values,
    /// then items that the outputs stack along a new first axis.
    kLoop,
  };

  Kind kind;
  /// The late sizes that it binds, each a plain name. A branch or a loop takes them from its outputs' actual shapes.
  Shape sizes{};
  Dim selector{};
  Dim proceed{};
  std::vector<Block> blocks{};
};

/// Gives a control operation a name, like any other.
const Operator& stand_in(Control::Kind kind);

/// A size that is read from a tensor is clamped to within this of 0, which leaves room for arithmetic on it.
inline constexpr int64_t kMaxReadSize = int64_t{1} << 40;

/// Everything that some operations read, at any depth.
struct Uses {
  std::set<OperandId> operands;
  std::set<std::string> sizes;

  void add(const Shape& shape);
  void add(const Requirement& requirement) { add({requirement.found, requirement.limit}); }
  void add(const Graph& graph, OperandId id);
  void add(const Graph& graph, const Operation& operation);
  /// Whether any result of the operation, or any size that it binds, is among these.
  [[nodiscard]] bool needs(const Operation& operation) const;
};

/// Drops the operations that neither the results, the requirements nor `uses` need. Returns all that is still used.
Uses drop_unused(const Graph& graph, Block& block, Uses uses = {});

}  // namespace weft
