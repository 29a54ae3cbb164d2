#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/shape.h"
#include "ops/requirement.h"

namespace weft {

struct Port {
  std::string name;
  Descriptor descriptor;
  bool is_bool = false;  ///< It is uint8 holding 0 or 1, and front ends that have a bool type show it as that.
};

/// As in `bool[batch, 3]`.
std::string describe_type(const Port& port);
/// For messages, as in `"x" float32[batch, 3], "y" int64[2]`.
std::string describe(const std::vector<Port>& ports);

/// What a graph takes and gives.
struct Signature {
  std::vector<Port> inputs;  ///< Each dimension is a constant or a plain name.
  std::vector<Port> outputs;
  std::vector<Requirement> requirements;
  Bindings bounds{};  ///< The largest values of the named sizes that have one.
  /// The named sizes that no input gives. They depend on tensor values, and are bound in mid-run.
  std::vector<std::string> late_sizes{};

  /// Whether any of the sizes depends on a late one.
  [[nodiscard]] bool is_late(const Shape& shape) const;
  /// Throws if there is no such input.
  [[nodiscard]] const Port& input(const std::string& name) const;
  /// The named sizes that inputs of these shapes imply. Throws unless the graph accepts them.
  [[nodiscard]] Bindings bind(std::span<const Extents> input_extents) const;
};

}  // namespace weft
