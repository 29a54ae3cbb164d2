#include "graph/control.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"

namespace weft {

const Operator& stand_in(Control::Kind kind) {
  const auto named = [](std::string_view name) {
    const auto refuse = [](const Lowering&) -> prim::Values {
      fail(ErrorCode::kNotSupported, "a graph with control operations can only be lowered in stages");
    };
    return Operator{.name = name, .operands = {}, .infer = nullptr, .lower = refuse, .extension = true};
  };
  static const std::array kOperators = {named("readSizes"), named("if"), named("loop")};
  return kOperators[static_cast<size_t>(kind)];
}

void Uses::add(const Shape& shape) {
  for (const Dim& dim : shape) {
    for (std::string& name : dim.names()) sizes.insert(std::move(name));
  }
}

void Uses::add(const Graph& graph, OperandId id) {
  if (operands.insert(id).second) add(graph[id].descriptor.shape);
}

void Uses::add(const Graph& graph, const Operation& operation) {
  for (const std::optional<OperandId>& id : operation.inputs) {
    if (id) add(graph, *id);
  }
  for (const OperandId id : operation.outputs) add(graph[id].descriptor.shape);
  for (const OptionValue& option : operation.call.options) {
    if (const Shape* shape = std::get_if<Shape>(&option)) add(*shape);
  }
  if (!operation.control) return;
  add({operation.control->selector, operation.control->proceed});
  for (const Block& block : operation.control->blocks) {
    for (const Operation& inner : block.operations) add(graph, inner);
    for (const OperandId id : block.results) add(graph, id);
    for (const Requirement& requirement : block.requirements) add(requirement);
  }
}

bool Uses::needs(const Operation& operation) const {
  const auto is_used = [&](const Dim& size) { return sizes.contains(*size.name()); };
  return std::ranges::any_of(operation.outputs, [&](OperandId id) { return operands.contains(id); }) ||
         (operation.control && std::ranges::any_of(operation.control->sizes, is_used));
}

Uses drop_unused(const Graph& graph, Block& block, Uses uses) {
  for (const OperandId id : block.results) uses.add(graph, id);
  for (const Requirement& requirement : block.requirements) uses.add(requirement);
  std::vector<Operation> kept;
  for (auto operation = block.operations.rbegin(); operation != block.operations.rend(); ++operation) {
    if (!uses.needs(*operation)) continue;
    uses.add(graph, *operation);
    kept.push_back(std::move(*operation));
  }
  std::ranges::reverse(kept);
  block.operations = std::move(kept);
  return uses;
}

}  // namespace weft
