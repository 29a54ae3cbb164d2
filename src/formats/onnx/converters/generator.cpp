// Operators that make tensors from attributes and shapes.
#include <algorithm>
#include <cmath>
#include <vector>

#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

template <typename T>
std::optional<Value> list_constant(Node& n, std::string_view attribute, DataType type) {
  const auto items = n.attribute<std::vector<T>>(attribute);
  if (!items) return std::nullopt;
  return n.constant(Tensor::of(type, {std::ssize(*items)}, std::vector<Number>(items->begin(), items->end())));
}

Value constant(Node& n) {
  if (const auto value = n.tensor("value")) return *value;
  if (const auto value = n.tensor("sparse_value")) return *value;
  if (const auto value = n.attribute<float>("value_float")) return n.scalar(DataType::kFloat32, *value);
  if (const auto value = n.attribute<int64_t>("value_int")) return n.scalar(DataType::kInt64, *value);
  if (const auto value = list_constant<float>(n, "value_floats", DataType::kFloat32)) return *value;
  if (const auto value = list_constant<int64_t>(n, "value_ints", DataType::kInt64)) return *value;
  n.refuse_unread_attributes();
  fail("it has no value");
}

Value constant_of_shape(Node& n) {
  const Value value = n.tensor("value").value_or(n.scalar(DataType::kFloat32, 0));
  return typed(n.expand(n.reshape(value, {}), n.sizes_input(0)), type_of(value));
}

Value shape(Node& n) {
  const Value& x = n.input(0);
  const int64_t rank = x.rank();
  const auto position = [&](int64_t i) { return static_cast<int>(std::clamp<int64_t>(i < 0 ? i + rank : i, 0, rank)); };
  const Shape sizes = pick(x.shape, axis_range(position(n.integer("start", 0)), position(n.integer("end", rank))));
  return n.sizes({DataType::kInt64, {std::ssize(sizes)}}, sizes);
}

Value size(Node& n) { return n.sizes({DataType::kInt64, {}}, {element_count(n.input(0).shape)}); }

Dim range_length(Node& n) {
  const auto delta = n.number_input(2).as<double>();
  if (delta == 0) fail("delta is 0");
  const bool is_whole = n.input(0).elements && n.input(1).elements && n.input(2).elements;
  if (is_float(n.input(0).type) && !is_whole) {
    const double span = n.number_input(1).as<double>() - n.number_input(0).as<double>();
    return max(Number(std::ceil(span / delta)).as<int64_t>(), Dim(0));
  }
  const Dim backward_span = n.sizes_input(0)[0] - n.sizes_input(1)[0];
  const Dim step = n.sizes_input(2)[0];
  return max(delta > 0 ? ceil_div(-backward_span, step) : ceil_div(backward_span, -step), 0);
}

Value range(Node& n) {
  n.ignore("stash_type");  // float16 is always computed in float32
  const Value start = n.reshape(n.input(0), {});
  n.require(element_count(n.input(1).shape), Relation::kEquals, 1, "the number of limits");
  const DataType working = is_float(start.type) ? DataType::kFloat32 : start.type;
  Value values = n.cast(n.call("iota", {}, {{"count", Shape{range_length(n)}}}), working);
  if (const Number delta = n.number_input(2); delta.as<double>() != 1) values = n.call_with("mul", values, delta);
  if (start.elements != Shape{0}) values = n.call("add", {values, n.cast(start, working)});
  return n.cast(values, start.type);
}

}  // namespace

Converters generator_converters() {
  return {
      {"Constant", constant}, {"ConstantOfShape", constant_of_shape}, {"Range", range}, {"Shape", shape},
      {"Size", size},
  };
}

}  // namespace weft::onnx
