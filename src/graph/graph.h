// The operator graph: a model as WebNN calls, valid by construction.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/shape.h"
#include "core/tensor.h"
#include "graph/signature.h"
#include "ops/call.h"

namespace weft {

/// An index into Graph::operands.
enum class OperandId : uint32_t {};

struct OperandInfo {
  Descriptor descriptor;
  std::optional<Tensor> constant{};
};

struct Control;

struct Operation {
  Call call;
  /// One for each of the table's operands, empty where an optional one was left out; or the items of a sequence.
  std::vector<std::optional<OperandId>> inputs;
  std::vector<OperandId> outputs;
  /// Set for readSizes, if and loop, which are not in the operator table: see graph/control.h.
  std::shared_ptr<const Control> control{};
};

struct Graph {
  std::vector<OperandInfo> operands;
  std::vector<Operation> operations;  ///< Each after those that it reads. In a built graph, all reach an output.
  std::vector<OperandId> inputs;      ///< In the signature's order.
  std::vector<OperandId> outputs;     ///< Likewise. Any operand may be an output, and more than once.
  Signature signature;
  std::vector<Requirement> late_requirements{};  ///< Those that wait for a late size.

  [[nodiscard]] bool has_control() const {
    return std::ranges::any_of(operations, [](const Operation& operation) { return operation.control != nullptr; });
  }

  /// Leaves no constant in a file.
  void load_constants() {
    for (OperandInfo& operand : operands) {
      if (operand.constant) operand.constant = operand.constant->loaded();
    }
  }

  [[nodiscard]] const OperandInfo& operator[](OperandId id) const { return operands[static_cast<size_t>(id)]; }
};

}  // namespace weft
