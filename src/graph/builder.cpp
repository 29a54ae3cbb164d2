#include "graph/builder.h"

#include <algorithm>
#include <limits>

#include "core/error.h"
#include "ops/arguments.h"
#include "ops/check.h"

namespace weft {
namespace {

/// WebNN's limit on one dimension.
constexpr int64_t kMaxDimension = std::numeric_limits<int32_t>::max();

void drop_unused(Graph& graph) {
  Block whole = {graph.inputs, std::move(graph.operations), graph.outputs, graph.late_requirements};
  const Uses uses = drop_unused(graph, whole);
  graph.operations = std::move(whole.operations);
  for (size_t i = 0; i < graph.operands.size(); ++i) {
    if (!uses.operands.contains(static_cast<OperandId>(i))) graph.operands[i].constant.reset();
  }
}

}  // namespace

OperandId Builder::input(const std::string& name, Descriptor descriptor, const Bindings& bounds) {
  if (name.empty()) fail("an input's name must not be empty");
  const std::string subject = text("input {}", quote(name));
  if (input_names_.contains(name)) fail("there is already an {}", subject);
  check_limits(subject, descriptor);
  if (!std::ranges::all_of(descriptor.shape, [](const Dim& dim) { return dim.constant() || dim.name() != nullptr; })) {
    fail("{} has the shape {}, but each size must be a number or a name", subject, descriptor.shape);
  }
  if (graph_.signature.is_late(descriptor.shape)) fail("{} has a size that is known only in mid-run", subject);
  check_bounds(subject, descriptor.shape, bounds);
  for (const auto& bound : bounds) {
    if (std::ranges::count(graph_.signature.bounds, bound) == 0) graph_.signature.bounds.push_back(bound);
  }
  input_names_.insert(name);
  graph_.signature.inputs.push_back({name, descriptor});
  return graph_.inputs.emplace_back(add({std::move(descriptor)}));
}

OperandId Builder::constant(Tensor tensor) {
  Descriptor descriptor = tensor.descriptor();
  check_limits("a constant", descriptor);
  return add({std::move(descriptor), std::move(tensor)});
}

std::vector<OperandId> Builder::call(std::string_view name, Operands operands, const Options& options,
                                     std::string label) {
  const Operator* op = find_operator(name);
  if (op == nullptr) fail(ErrorCode::kNotSupported, "the operator {} is not supported", quote(name));
  Call call{op, std::move(label), {}};
  Descriptors results;
  try {
    std::vector<const Descriptor*> descriptors;
    for (const std::optional<OperandId>& id : operands) descriptors.push_back(id ? &descriptor(*id) : nullptr);
    check_operands(*op, descriptors);
    operands.resize(std::max(operands.size(), op->operands.size()));
    descriptors.resize(operands.size());
    call.options = resolve_options(*op, options);
    Check check(call, std::move(descriptors));
    results = op->infer(check);
    for (const Descriptor& result : results) check_limits("the result", result);
    for (const Requirement& requirement : check.requirements()) require(requirement);
  } catch (const Error& error) {
    throw error.within(call.place());
  }
  std::vector<OperandId> outputs;
  for (Descriptor& result : results) {
    for (const Dim& size : result.shape) {
      if (!graph_.signature.is_late({size})) continue;  // a size from a tensor's values could be anything
      const std::string subject = text("{}: a size of the result", call.place());
      require({size, Relation::kAtLeast, 0, subject});
      require({size, Relation::kAtMost, kMaxDimension, subject});
    }
    outputs.push_back(add({std::move(result)}));
  }
  graph_.operations.push_back({std::move(call), std::move(operands), outputs});
  return outputs;
}

void Builder::require(Requirement requirement) {
  if (const std::optional<bool> holds = requirement.decide()) {
    if (!*holds) requirement.check({});
    return;
  }
  if (!conditions_.insert(condition_of(requirement)).second) return;
  const bool waits = open_blocks_ > 0 || graph_.signature.is_late({requirement.found, requirement.limit});
  (waits ? graph_.late_requirements : graph_.signature.requirements).push_back(std::move(requirement));
}

std::string Builder::condition_of(const Requirement& requirement) {
  return text("{};{};{}", requirement.found, static_cast<int>(requirement.relation), requirement.limit);
}

Graph Builder::build(const std::vector<std::pair<std::string, OperandId>>& outputs) && {
  if (outputs.empty()) fail("a graph must have at least one output");
  std::unordered_set<std::string_view> names;
  std::vector<Port> ports;
  for (const auto& [name, id] : outputs) {
    if (name.empty()) fail("an output's name must not be empty");
    if (!names.insert(name).second) fail("there is already an output {}", quote(name));
    ports.push_back({name, descriptor(id)});
    if (is_strict() && (graph_[id].constant || std::ranges::count(graph_.inputs, id) > 0)) {
      fail("output {} is {}, but must be the result of an operator", quote(name),
           graph_[id].constant ? "a constant" : "an input");
    }
  }
  graph_.signature.outputs = std::move(ports);
  for (const auto& [name, id] : outputs) graph_.outputs.push_back(id);
  drop_unused(graph_);
  return std::move(graph_);
}

void Builder::check_limits(std::string_view subject, const Descriptor& descriptor) const {
  if (descriptor.rank() > kMaxRank) fail("{} has rank {}, but the most is {}", subject, descriptor.rank(), kMaxRank);
  const int64_t smallest = is_strict() ? 1 : 0;
  Extents least;
  for (const Dim& dim : descriptor.shape) {
    least.push_back(dim.constant().value_or(1));
    if (least.back() < smallest || least.back() > kMaxDimension) {
      fail("{} has the shape {}, but each size must be from {} to {}", subject, descriptor.shape, smallest,
           kMaxDimension);
    }
  }
  try {
    byte_size(descriptor.type, least);
  } catch (const Error& error) {
    throw error.within(subject);
  }
}

void Builder::check_bounds(std::string_view subject, const Shape& shape, const Bindings& bounds) const {
  for (const auto& [name, most] : bounds) {
    if (std::ranges::count(shape, Dim::named(name)) == 0) {
      fail("{} has a bound for {}, but its shape {} has no such size", subject, quote(name), shape);
    }
    if (most < 1 || most > kMaxDimension) {
      fail("{} bounds {} by {}, but a bound must be from 1 to {}", subject, quote(name), most, kMaxDimension);
    }
    for (const auto& [other, known] : concatenated(graph_.signature.bounds, bounds)) {
      if (other == name && known != most)
        fail("{} bounds {} by {}, but its bound is already {}", subject, quote(name), most, known);
    }
  }
}

OperandId Builder::add(OperandInfo operand) {
  graph_.operands.push_back(std::move(operand));
  return static_cast<OperandId>(graph_.operands.size() - 1);
}

const Descriptor& Builder::descriptor(OperandId id) const {
  if (static_cast<size_t>(id) >= graph_.operands.size())
    fail("operand {} is not from this builder", static_cast<size_t>(id));
  return graph_[id].descriptor;
}

}  // namespace weft
