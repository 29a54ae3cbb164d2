#include "formats/onnx/node.h"

#include <algorithm>
#include <string>
#include <utility>

namespace weft::onnx {

Node::Node(const NodeProto& proto, int64_t opset, Emitter emitter, TensorReader& tensors, const Scope& scope)
    : Emitter(std::move(emitter)), proto_(proto), opset_(opset), tensors_(tensors), scope_(scope) {}

Arguments Node::inputs() const {
  Arguments all = {input(0)};
  for (size_t i = 1; i < inputs_.size(); ++i) all.emplace_back(input(i));
  return all;
}

const Value& Node::input(size_t index) const { return as_tensor(any_input(index)); }

const Value& Node::any_input(size_t index) const {
  if (index >= inputs_.size() || !inputs_[index]) fail("input {} is missing", index);
  return *inputs_[index];
}

std::optional<Value> Node::optional_input(size_t index) const {
  return index < inputs_.size() && inputs_[index] ? std::optional(input(index)) : std::nullopt;
}

Shape Node::sizes_input(size_t index) {
  const Value& value = input(index);
  if (!value.elements && is_float(value.type))
    refuse_unknown_input(index, "integers, or follow from constants and shapes");
  return read_sizes(value);
}

Number Node::number_input(size_t index) const {
  const Value& value = input(index);
  if (!value.constant) refuse_unknown_input(index, "a constant");
  if (value.constant->size() != 1) fail("input {} has the shape {}, but must be one number", index, value.shape);
  return value.constant->at(0);
}

std::optional<Shape> Node::list(std::string_view attribute, size_t index) {
  if (optional_input(index)) return sizes_input(index);
  const std::optional<Extents> numbers = this->attribute<Extents>(attribute);
  return numbers ? std::optional(to_shape(*numbers)) : std::nullopt;
}

std::optional<Extents> Node::constant_list(std::string_view attribute, size_t index) {
  const std::optional<Shape> items = list(attribute, index);
  if (!items) return std::nullopt;
  if (!constant_extents(*items)) refuse_unknown_input(index, "a constant");
  return constant_extents(*items);
}

std::string_view Node::choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  const std::string_view chosen = attribute<std::string_view>(name).value_or(*choices.begin());
  if (std::ranges::count(choices, chosen) == 0) {
    fail(ErrorCode::kNotSupported, "{} {} is not supported; those that are: {}", name, quote(chosen), join(choices));
  }
  return chosen;
}

std::optional<Value> Node::tensor(std::string_view name) {
  const std::optional<TensorProto> proto = attribute<TensorProto>(name);
  if (!proto) return std::nullopt;
  return typed(constant(tensors_.read(*proto)), inner_type(proto->data_type));
}

void Node::expect(std::string_view name, int64_t only) {
  if (const int64_t found = integer(name, only); found != only) {
    fail(ErrorCode::kNotSupported, "{} = {} is not supported; only {} is", name, found, only);
  }
}

void Node::refuse_unread_attributes() const {
  for (const AttributeProto& attribute : proto_.attributes) {
    if (std::ranges::count(read_attributes_, attribute.name) == 0) {
      fail(ErrorCode::kNotSupported, "the attribute {} is not supported", quote(attribute.name));
    }
  }
}

const AttributeProto* Node::take(std::string_view name) {
  const auto found = std::ranges::find(proto_.attributes, name, &AttributeProto::name);
  if (found == proto_.attributes.end()) return nullptr;
  read_attributes_.push_back(found->name);
  return &*found;
}

void Node::refuse_unknown_input(size_t index, std::string_view allowed) const {
  fail(ErrorCode::kNotSupported, "input {} must be {}; one that is computed from tensor values is not supported",
       quote(proto_.inputs[index]), allowed);
}

int normalize_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) fail("the axis {} is out of range for a rank of {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Axes normalize_axes(const Extents& axes, int rank) {
  Axes normalized;
  for (const int64_t given : axes) {
    const int axis = normalize_axis(given, rank);
    if (std::ranges::count(normalized, axis) > 0) fail("the axes {} name axis {} twice", axes, axis);
    normalized.push_back(axis);
  }
  return normalized;
}

void check_rank(const Value& value, RankRange ranks, std::string_view name) {
  if (value.rank() >= ranks.min && value.rank() <= ranks.max) return;
  fail("{} has the shape {}, but its rank must be {}", name, value.shape,
       ranks.min == ranks.max ? text("{}", ranks.min) : text("{} to {}", ranks.min, ranks.max));
}

}  // namespace weft::onnx
