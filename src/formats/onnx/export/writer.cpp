#include "formats/onnx/export/writer.h"

#include <algorithm>
#include <span>
#include <utility>

#include "core/error.h"
#include "formats/onnx/export/nodes.h"

namespace weft::onnx::exporter {
namespace {

/// Whether a node does an operator's work, rather than adapting its operands or result.
bool is_principal(const Node& node) {
  return std::ranges::count(std::initializer_list<std::string_view>{"Cast", "Reshape", "Squeeze", "Transpose"},
                            node.op) == 0;
}

}  // namespace

std::string UniqueNames::take(const std::string& wanted) {
  std::string name = wanted;
  while (!clashes_.emplace(name, 0).second) name = text("{}_{}", wanted, ++clashes_[wanted]);
  return name;
}

Value Writer::make_value(std::string name, Element type) {
  if (is_packed(storage_of(type))) require_opset(21);
  model_.names.push_back(std::move(name));
  return {this, model_.names.size() - 1, type};
}

Value Writer::input(const std::string& reserved_name, const Type& type) {
  const Value value = make_value(reserved_name, type.element);
  model_.graph.inputs.push_back({value.id, type});
  define_sizes(value, type.shape);
  return value;
}

void Writer::output(const std::string& reserved_name, const Value& result, const Type& type) {
  Value value = cast(result, type.element);
  const auto is_among = [&](const auto& ports) { return std::ranges::count(ports, value.id, &Declaration::value) > 0; };
  const bool is_port = is_among(model_.graph.inputs) || is_among(model_.graph.outputs);
  if (value.constant || (is_port && model_.names[value.id] != reserved_name)) value = node("Identity", {value});
  model_.names[value.id] = reserved_name;
  model_.graph.outputs.push_back({value.id, type});
}

Value Writer::constant(const Tensor& tensor) {
  const auto make = [&] {
    Value value = make_value(value_names_.take("constant"), element_of(tensor.type()));
    value.constant = tensor;
    return value;
  };
  if (tensor.size() > kMaxRank * 2) return make();
  std::string key = to_string(tensor.descriptor());
  key.append(reinterpret_cast<const char*>(tensor.data()), tensor.byte_size());
  Value& shared = small_constants_[key];
  if (!shared) shared = make();
  return shared;
}

Values Writer::add(std::string_view op, const Values& inputs, const std::vector<Element>& results,
                   Attributes attributes) {
  Node node = {std::string(op), {}, {}, std::move(attributes)};
  for (const Value& input : inputs) {
    node.inputs.push_back(input.id);
    if (input.constant) model_.initializers.emplace(input.id, *input.constant);
  }
  while (!node.inputs.empty() && node.inputs.back() == 0) node.inputs.pop_back();
  const std::string name = label_.empty() ? std::string(op) : text("{}/{}", label_, op);
  Values outputs;
  for (const Element type : results) {
    outputs.push_back(make_value(value_names_.take(name + "_output"), type));
    node.outputs.push_back(outputs.back().id);
  }
  node.name = node_names_.take(name);
  model_.graph.nodes.push_back(std::move(node));
  return outputs;
}

Values Writer::labelled(const std::string& label, const std::function<Values()>& write) {
  const size_t first = model_.graph.nodes.size();
  std::string outer = std::exchange(label_, label);
  Values results = write();
  label_ = std::move(outer);
  if (const auto added = std::span(model_.graph.nodes).subspan(first); !label.empty() && !added.empty()) {
    const auto principal = std::find_if(added.rbegin(), added.rend(), is_principal);
    (principal != added.rend() ? *principal : added.back()).name = node_names_.take(label);
  }
  return results;
}

std::shared_ptr<const Body> Writer::subgraph(const std::vector<Type>& inputs, const std::vector<Type>& outputs,
                                             const std::function<Values(const Values&)>& write) {
  Body outer = std::exchange(model_.graph, {});
  Scope outer_scope = scope_;
  Values arguments;
  for (const Type& type : inputs) arguments.push_back(input(value_names_.take("argument"), type));
  const Values results = write(arguments);
  for (size_t i = 0; i < results.size(); ++i) {
    // An output must be a value of the subgraph's own.
    model_.graph.outputs.push_back({node("Identity", {cast(results[i], outputs[i].element)}).id, outputs[i]});
  }
  scope_ = std::move(outer_scope);
  return std::make_shared<const Body>(std::exchange(model_.graph, std::move(outer)));
}

Value Writer::once(const std::string& key, const std::function<Value()>& write) {
  if (const auto found = scope_.written.find(key); found != scope_.written.end()) return found->second;
  Value value = write();
  scope_.written.emplace(key, value);
  return value;
}

void Writer::define_size(const std::string& name, std::function<Value()> read) {
  scope_.named_sizes.emplace(name, std::move(read));
}

void Writer::define_sizes(const Value& x, const Shape& shape) {
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis].name() == nullptr) continue;
    define_size(*shape[axis].name(), [this, x, axis] {
      const Value all = once(text("shape of {}", x.id), [&] { return add("Shape", {x}, {Element::kInt64})[0]; });
      return node("Gather", {all, size(axis)});
    });
  }
}

Value Writer::size(const Dim& dim) {
  if (dim.constant()) return scalar(Element::kInt64, *dim.constant());
  return once(text("size {}", dim), [&] { return compute(dim); });
}

Value Writer::sizes(const Shape& dims) {
  if (const std::optional<Extents> fixed = constant_extents(dims)) {
    const std::vector<Number> items(fixed->begin(), fixed->end());
    return constant(Tensor::of(DataType::kInt64, {std::ssize(items)}, items));
  }
  return once(text("sizes {}", dims), [&] {
    if (dims.size() == 1) return unsqueeze(size(dims[0]), {0});
    Values items;
    for (const Dim& dim : dims) items.push_back(sizes({dim}));
    return concat(items, 0);
  });
}

Value Writer::compute(const Dim& dim) {
  if (const std::string* name = dim.name()) {
    const auto found = scope_.named_sizes.find(*name);
    if (found == scope_.named_sizes.end()) fail("no input gives the size {}", quote(*name));
    return found->second();
  }
  const auto [function, left, right] = dim.formula();
  const Value a = size(left);
  const Value b = size(right);
  switch (function) {
    using enum Dim::Function;
    case kAdd: return a + b;
    case kMul: return a * b;
    case kMin: return node("Min", {a, b});
    case kMax: return node("Max", {a, b});
    case kBroadcast: return where(test("Equal", {a, size(1)}), b, a);
    case kFloorDiv: break;
  }
  if (provably_at_most(0, left) && provably_at_most(0, right)) return total_quotient(a, b);
  // Div truncates, but Mod's remainder has the divisor's sign.
  return total_quotient(a - node("Mod", {a, safe_divisor(b)}), b);
}

}  // namespace weft::onnx::exporter
