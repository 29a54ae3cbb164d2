#include "formats/onnx/scope.h"

#include <algorithm>
#include <memory>

#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

constexpr int64_t kOldestOpset = 7;
constexpr int64_t kNewestOpset = 29;

std::string_view name_of(const NodeProto& node) {
  return node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
}

const AttributeProto* find_attribute(const std::vector<AttributeProto>& attributes, std::string_view name) {
  const auto found = std::ranges::find(attributes, name, &AttributeProto::name);
  return found != attributes.end() ? &*found : nullptr;
}

bool has_subgraph(const NodeProto& node, const GraphProto& graph) {
  return std::ranges::any_of(node.attributes, [&](const AttributeProto& attribute) {
    const auto* subgraph = std::get_if<Subgraph>(&attribute.value);
    return subgraph != nullptr && subgraph->get() == &graph;
  });
}

}  // namespace

Scope::Scope(Workshop& workshop, std::optional<int64_t> opset) : workshop_(workshop), opset_(opset) {
  if (opset && (*opset < kOldestOpset || *opset > kNewestOpset)) {
    fail(ErrorCode::kNotSupported, "opset {} is not supported; {} to {} are, and onnx.version_converter changes it",
         *opset, kOldestOpset, kNewestOpset);
  }
}

void Scope::define(std::string_view name, Entry entry) {
  if (!entries_.emplace(name, std::move(entry)).second) {
    fail(ErrorCode::kInvalidFile, "the value {} is defined twice", quote(name));
  }
}

const Scope::Entry& Scope::entry(std::string_view name) const {
  if (const auto found = entries_.find(name); found != entries_.end()) return found->second;
  if (outer_ != nullptr) return outer_->entry(name);
  fail(ErrorCode::kInvalidFile, "the value {} is not defined by an input, an initializer or an earlier node",
       quote(name));
}

const Value& Scope::find(std::string_view name) const {
  const auto& [value, unsupported] = entry(name);
  if (value) return *value;
  if (unsupported.empty()) fail("the value {} is an input that the function's call leaves out", quote(name));
  fail(ErrorCode::kNotSupported, "the value {} is {}, which is not supported", quote(name), unsupported);
}

std::optional<Value> Scope::argument(std::string_view name) const {
  if (name.empty()) return std::nullopt;
  return entry(name).unsupported.empty() ? entry(name).value : find(name);
}

std::vector<ValueInfoProto> Scope::add_initializers(const GraphProto& graph) {
  for (const TensorProto& tensor : graph.initializers) {
    within(text("initializer {}", quote(tensor.name)), [&] {
      const Value value = Emitter(workshop_.builder, {}).constant(workshop_.tensors.read(tensor));
      define(tensor.name, typed(value, inner_type(tensor.data_type)));
    });
  }
  std::vector<ValueInfoProto> inputs = graph.inputs;
  std::erase_if(inputs, [&](const ValueInfoProto& input) { return entries_.contains(input.name); });
  return inputs;
}

void Scope::add_nodes(const std::vector<NodeProto>& nodes) {
  check_nesting(workshop_.depth);
  // The survey has counted, but a loop's body may be imported several times.
  if (workshop_.depth > 0) check_nested_nodes(workshop_.nested_nodes += std::ssize(nodes));
  ++workshop_.depth;
  const std::unique_ptr<Workshop, decltype([](Workshop* workshop) { --workshop->depth; })> leave(&workshop_);
  for (const NodeProto& node : nodes) add_node(with_attributes_resolved(node));
}

/// An attribute that refers to one which the call neither gives nor has a default for is left out.
NodeProto Scope::with_attributes_resolved(NodeProto node) const {
  for (AttributeProto& attribute : std::exchange(node.attributes, {})) {
    if (!attribute.reference.empty()) {
      if (invocation_ == nullptr) {
        fail(ErrorCode::kInvalidFile, "the attribute {} refers to {}, but is not in a function", quote(attribute.name),
             quote(attribute.reference));
      }
      const AttributeProto* source = find_attribute(invocation_->node.attributes, attribute.reference);
      if (source == nullptr) source = find_attribute(invocation_->function.defaults, attribute.reference);
      if (source == nullptr) continue;
      attribute = {.name = attribute.name, .value = source->value};
    }
    node.attributes.push_back(std::move(attribute));
  }
  return node;
}

void Scope::add_node(const NodeProto& node) {
  const std::string label =
      text("{} {}{}", node.op_type, invocation_ != nullptr ? invocation_->name + "/" : "", name_of(node));
  try {
    if (const FunctionProto* function = workshop_.functions.find(node)) return inline_function(node, *function);
    convert(node, label);
  } catch (const Error& error) {
    // The builder's errors carry the label already.
    if (std::string_view(error.what()).find(quote(label)) != std::string_view::npos) throw;
    throw error.within(text("node {}", quote(label)));
  }
}

void Scope::convert(const NodeProto& proto, const std::string& label) {
  if (!opset_ && is_standard_domain(proto.domain)) {
    fail(ErrorCode::kInvalidFile, "the model names no opset for the standard operators");
  }
  Node node(proto, opset_.value_or(kNewestOpset), {workshop_.builder, label}, workshop_.tensors, *this);
  for (const std::string_view name : proto.inputs) node.add_input(argument(name));
  Values results = (*find_converter(proto))(node).values;
  node.refuse_unread_attributes();
  for (Value& result : results) {
    if (workshop_.abbreviates) {
      result = abbreviations_.apply(node, result);
    } else {
      refuse_long_formulas(result.shape);
    }
  }
  for (size_t i = 0; i < proto.outputs.size(); ++i) {
    if (proto.outputs[i].empty()) continue;
    define(proto.outputs[i],
           i < results.size() ? Entry{results[i]} : Entry{.unsupported = text("output {} of {}", i, node.place())});
  }
}

void Scope::inline_function(const NodeProto& node, const FunctionProto& function) {
  if (node.inputs.size() > function.inputs.size() || node.outputs.size() > function.outputs.size()) {
    fail("it has {} inputs and {} outputs, but its function has only {} and {}", node.inputs.size(),
         node.outputs.size(), function.inputs.size(), function.outputs.size());
  }
  const Invocation invocation{*this, node, function,
                              invocation_ != nullptr ? invocation_->name : std::string(name_of(node))};
  Scope inner(workshop_, function.opset ? function.opset : opset_);
  inner.invocation_ = &invocation;
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    const bool is_given = i < node.inputs.size() && !node.inputs[i].empty();
    inner.define(function.inputs[i], is_given ? entry(node.inputs[i]) : Entry{});
  }
  inner.add_nodes(function.nodes);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (!node.outputs[i].empty()) define(node.outputs[i], inner.entry(function.outputs[i]));
  }
}

Values Scope::inline_graph(const GraphProto& graph, const Values& arguments) const {
  // A graph that was handed to a function sees the values around the place where it was written.
  if (invocation_ != nullptr && has_subgraph(invocation_->node, graph)) {
    return invocation_->caller.inline_graph(graph, arguments);
  }
  Scope inner(workshop_, opset_);
  inner.outer_ = this;
  inner.invocation_ = invocation_;
  const std::vector<ValueInfoProto> inputs = inner.add_initializers(graph);
  if (inputs.size() != arguments.size()) {
    fail(ErrorCode::kInvalidFile, "its subgraph has {} inputs, but must have {}", inputs.size(), arguments.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) inner.define(inputs[i].name, arguments[i]);
  inner.add_nodes(graph.nodes);
  Values outputs;
  outputs.reserve(graph.outputs.size());
  for (const ValueInfoProto& output : graph.outputs) outputs.push_back(inner.find(output.name));
  return outputs;
}

}  // namespace weft::onnx
