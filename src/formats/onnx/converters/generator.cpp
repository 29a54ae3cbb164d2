// Operators that make tensors from attributes and shapes.
#include <algorithm>
#include <vector>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

template <typename List>
std::optional<Value> list_constant(Node& n, std::string_view attribute, DataType type) {
  const auto items = n.attribute<List>(attribute);
  if (!items) return std::nullopt;
  return n.constant(Tensor::of(type, {std::ssize(*items)}, std::vector<Number>(items->begin(), items->end())));
}

Value constant(Node& n) {
  if (const auto value = n.tensor("value")) return *value;
  if (const auto value = n.tensor("sparse_value")) return *value;
  if (const auto value = n.attribute<float>("value_float")) return n.scalar(DataType::kFloat32, *value);
  if (const auto value = n.attribute<int64_t>("value_int")) return n.scalar(DataType::kInt64, *value);
  if (const auto value = list_constant<std::vector<float>>(n, "value_floats", DataType::kFloat32)) return *value;
  if (const auto value = list_constant<Extents>(n, "value_ints", DataType::kInt64)) return *value;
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
  return size_vector(n, sizes);
}

Value size(Node& n) { return size_scalar(n, element_count(n.input(0).shape)); }

/// ceil((limit - start) / delta), or 0 if that is negative.
Dim range_length(Node& n, const Value& start, const Value& limit, const Value& delta) {
  const auto is_whole = [](const Value& x) { return !is_float(x.type) || x.elements; };
  if (delta.constant && delta.constant->at(0).as<double>() == 0) fail("delta is 0");
  if (delta.constant && is_whole(start) && is_whole(limit) && is_whole(delta)) {
    const Dim backward_span = n.read_sizes(start)[0] - n.read_sizes(limit)[0];
    const int64_t step = delta.constant->at(0).as<int64_t>();
    return max(step > 0 ? ceil_div(-backward_span, step) : ceil_div(backward_span, -Dim(step)), 0);
  }
  const Value is_moving = n.cast(n.call_with("notEqual", delta, 0), DataType::kInt32);
  n.require(n.read_sizes(is_moving)[0], Relation::kAtLeast, 1, "the magnitude of delta");
  // An exact remainder says whether there is one more step, which a rounded quotient might hide.
  const DataType wide = is_float(start.type) ? DataType::kFloat32 : DataType::kInt64;
  const Value step = n.cast(delta, wide);
  const Value span = n.call("sub", {n.cast(limit, wide), n.cast(start, wide)});
  const Value shortfall = n.call("modulusFloor", {n.call("neg", {span}), step});
  const Value count = n.call("div", {n.call("add", {span, shortfall}), step});
  const Value length = n.cast(is_float(wide) ? n.call("roundEven", {count}) : count, DataType::kInt64);
  // A span that is not finite, or that may have wrapped, counts as more than any tensor holds.
  const Value rough_span = n.call("sub", {n.cast(limit, DataType::kFloat32), n.cast(start, DataType::kFloat32)});
  const Value fits = n.call_with("lesser", n.call("abs", {rough_span}), is_float(wide) ? 0x1p127 : 0x1p62);
  return read_counts(n, n.call("where", {fits, length, size_scalar(n, kMaxTensorBytes)}))[0];
}

Value range(Node& n) {
  n.ignore("stash_type");  // float16 is always computed in float32
  const Value start = n.reshape(n.input(0), {});
  const Value delta = n.reshape(n.input(2), {});
  const DataType working = is_float(start.type) ? DataType::kFloat32 : start.type;
  Value values = n.cast(count_up(n, range_length(n, start, n.reshape(n.input(1), {}), delta)), working);
  if (delta.elements != Shape{1}) values = n.call("mul", {values, n.cast(delta, working)});
  if (start.elements != Shape{0}) values = n.call("add", {values, n.cast(start, working)});
  return n.cast(values, start.type);
}

Value eye_like(Node& n) {
  const Value& x = n.input(0);
  check_rank(x, {2, 2}, "the input");
  const Value diagonals = n.call("sub", {count_up(n, x.shape[1]), count_up(n, x.shape[0], 2)});
  return with_dtype(n, n.call_with("equal", diagonals, n.integer("k", 0)), {x.type, x.is_bool});
}

/// No value here is of an optional type, so one that is given has its element.
Value optional_has_element(Node& n) { return as_bool(n.scalar(DataType::kUint8, n.optional_input(0) ? 1 : 0)); }

}  // namespace

Converters generator_converters() {
  return {
      {"Constant", constant},
      {"ConstantOfShape", constant_of_shape},
      {"EyeLike", eye_like},
      {"OptionalGetElement", [](Node& n) { return n.input(0); }},
      {"OptionalHasElement", optional_has_element},
      {"Range", range},
      {"Shape", shape},
      {"Size", size},
  };
}

}  // namespace weft::onnx
