#include "compiler/lower.h"

#include "core/error.h"
#include "ops/lowering.h"
#include "primitives/describe.h"

namespace weft {
namespace {

using prim::Opcode;
using prim::Value;

// Primitives know no packed types. Such a tensor is a vector of bytes in memory, and has 8 bits an element in the
// graph.

Descriptor as_stored(const Descriptor& descriptor) {
  if (!is_packed(descriptor.type)) return descriptor;
  return {DataType::kUint8, {ceil_div(element_count(descriptor.shape), 2)}};
}

Value unpack(const Value& stored, const Descriptor& descriptor) {
  if (!is_packed(descriptor.type)) return stored;
  const auto in_pairs = [&](const Shape& shape) {
    Shape bytes = shape;
    bytes.back() = floor_div(shape.back(), 2);
    return prim::make(prim::Unpack{}, {reshape(stored, bytes)}, {unpacked(descriptor.type), shape});
  };
  const Shape& shape = descriptor.shape;
  if (!shape.empty() && floor_div(shape.back(), 2) * 2 == shape.back()) return in_pairs(shape);
  return reshape(slice_axis(in_pairs({stored->shape()[0] * 2}), 0, 0, element_count(shape)), shape);
}

Value pack(const Value& x, const Descriptor& descriptor) {
  if (!is_packed(descriptor.type)) return x;
  const Dim size = element_count(descriptor.shape);
  const Dim count = as_stored(descriptor).shape[0];
  const Value elements = pad(reshape(x, {size}), {0}, {count * 2 - size}, 0);
  const auto nibbles = [&](int first) {
    const Value element = widen(slice_axis(elements, 0, first, count, 2));
    return where(map(Opcode::kLess, element, 0.0), element + 16.0, element);
  };
  return cast(nibbles(0) + nibbles(1) * 16.0, DataType::kUint8);
}

Value lower_constant(const Tensor& tensor) {
  const auto [type, shape] = as_stored(tensor.descriptor());
  return unpack(prim::constant({type, evaluate(shape, {}), tensor.memory()}), tensor.descriptor());
}

prim::Values lower_operation(const Lowering& call) {
  try {
    prim::Values values = call.op->lower(call);
    const auto origin = std::make_shared<const std::vector<std::string>>(1, call.place());
    ensure(values.size() == call.results().size(), "a lowering gives a value for each result");
    for (size_t i = 0; i < values.size(); ++i) {
      const Descriptor& result = call.results()[i];
      ensure(values[i]->type() == unpacked(result.type) && values[i]->rank() == result.rank(),
             "a lowering gives the type and rank that the shape rule gave");
      // Sizes that the graph's requirements make equal may still be spelled differently.
      values[i] = reshape(values[i], result.shape);
      attribute(values[i], origin);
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
    values.push_back(operand.constant ? lower_constant(*operand.constant) : nullptr);
  }
  const auto value = [&](OperandId id) -> prim::Value& { return values[static_cast<size_t>(id)]; };
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Descriptor& input = graph[graph.inputs[i]].descriptor;
    value(graph.inputs[i]) = unpack(prim::make(prim::Input{i}, {}, as_stored(input)), input);
  }

  const auto no_origin = std::make_shared<const std::vector<std::string>>();
  for (const prim::Value& source : values) {
    if (source) attribute(source, no_origin);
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
  for (const OperandId id : graph.outputs) outputs.push_back(pack(value(id), graph[id].descriptor));
  return outputs;
}

}  // namespace weft
