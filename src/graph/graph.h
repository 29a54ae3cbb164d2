// The operator graph: a model as WebNN calls, valid by construction.
#pragma once

#include <cstdint>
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

struct Operation {
  Call call;
  /// One for each of the table's operands, empty where an optional one was left out; or the items of a sequence.
  std::vector<std::optional<OperandId>> inputs;
  std::vector<OperandId> outputs;
};

struct Graph {
  std::vector<OperandInfo> operands;
  std::vector<Operation> operations;  ///< Each after those that it reads. In a built graph, all reach an output.
  std::vector<OperandId> inputs;      ///< In the signature's order.
  std::vector<OperandId> outputs;     ///< Likewise. Any operand may be an output, and more than once.
  Signature signature;

  /// Leaves no constant in a file.
  void load_constants() {
    for (OperandInfo& operand : operands) {
      if (operand.constant) operand.constant = operand.constant->loaded();
    }
  }

  [[nodiscard]] const OperandInfo& operator[](OperandId id) const { return operands[static_cast<size_t>(id)]; }
};

}  // namespace weft
