#include "compiler/lower.h"

#include "core/error.h"
#include "ops/lowering.h"

namespace weft {
namespace {

prim::Values lower_operation(const Lowering& call) {
  try {
    prim::Values values = call.op->lower(call);
    ensure(values.size() == call.results().size(), "a lowering gives a value for each result");
    for (size_t i = 0; i < values.size(); ++i) {
      const Descriptor& result = call.results()[i];
      ensure(values[i]->type() == result.type && values[i]->rank() == result.rank(),
             "a lowering gives the type and rank that the shape rule gave");
      // Sizes that the graph's requirements make equal may still be spelled differently.
      values[i] = reshape(values[i], result.shape);
    }
    return values;
  } catch (const Error& error) {
    throw error.within(call.place());
  }
}

}  // namespace

prim::Values lower(const Graph& graph) {
  prim::Values values;
  for (const OperandInfo& operand : graph.operands) {
    values.push_back(operand.constant ? prim::constant(*operand.constant) : nullptr);
  }
  const auto value = [&](OperandId id) -> prim::Value& { return values[static_cast<size_t>(id)]; };
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    value(graph.inputs[i]) = prim::make(prim::Input{i}, {}, graph[graph.inputs[i]].descriptor);
  }

  for (const Operation& operation : graph.operations) {
    prim::Values operands;
    for (const std::optional<OperandId>& id : operation.inputs) operands.push_back(id ? value(*id) : nullptr);
    std::vector<Descriptor> results;
    for (const OperandId id : operation.outputs) results.push_back(graph[id].descriptor);
    const prim::Values lowered = lower_operation({operation.call, std::move(operands), std::move(results)});
    for (size_t i = 0; i < lowered.size(); ++i) value(operation.outputs[i]) = lowered[i];
  }

  prim::Values outputs;
  for (const OperandId id : graph.outputs) outputs.push_back(value(id));
  return outputs;
}

}  // namespace weft
