#include "formats/onnx/converters/quantization.h"

#include <functional>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

Value in_storage_type(const Value& x) { return typed(x, {{x.type}}); }

/// Applies a movement, which WebNN doesn't allow on 4-bit tensors, to any.
Value moved(Node& n, const Value& x, const std::function<Value(const Value&)>& move) {
  if (!is_packed(x.type)) return move(x);
  return quantize(n, move(centered(n, x)), {n.scalar(DataType::kFloat32, 1)}, {{x.type}});
}

Value with_shape(Node& n, const Value& x, const Shape& shape) {
  if (x.shape == shape) return x;
  const std::optional<Extents> extents = constant_extents(shape);
  if (x.constant && extents && element_count(*extents) == x.constant->size()) {
    return n.constant({x.type, *extents, x.constant->memory()});
  }
  return moved(n, x, [&](const Value& plain) { return n.reshape(plain, shape); });
}

Value zeros_of(Node& n, DataType type, const Shape& shape) {
  if (const std::optional<Extents> extents = constant_extents(shape)) return n.constant(Tensor::zeros(type, *extents));
  return moved(n, n.scalar(type, 0), [&](const Value& plain) { return n.expand(plain, shape); });
}

/// A scale or a zero point as WebNN takes it: of the tensor's rank, with sizes that divide the tensor's.
Value spread(Node& n, const Value& parameter, const Shape& tensor, const Quantization& quantization) {
  const int rank = static_cast<int>(tensor.size());
  Shape shape(rank, 1);
  if (element_count(parameter.shape) == 1) return with_shape(n, parameter, shape);
  const int64_t block = quantization.block_size;
  if (block == 0 && parameter.rank() > 1 && parameter.rank() <= rank) {
    return with_shape(n, parameter, concatenated(Shape(rank - parameter.rank(), 1), parameter.shape));
  }
  const int axis = normalize_axis(quantization.axis, rank);
  if (block == 0) {
    check_rank(parameter, {1, 1}, "a scale or zero point");
    n.require(parameter.shape[0], Relation::kBroadcastsTo, tensor[axis], "the number of scales or zero points");
    shape[axis] = parameter.shape[0];
    return with_shape(n, parameter, shape);
  }
  check_rank(parameter, {rank, rank}, "a scale or zero point of blocks");
  n.require(parameter.shape[axis], Relation::kEquals, ceil_div(tensor[axis], block), "the number of blocks");
  if (parameter.shape[axis] * block == tensor[axis]) return parameter;
  const Value block_of_each = n.call_with("div", count_up(n, tensor[axis]), block);
  return moved(n, parameter, [&](const Value& plain) { return looked_up(n, plain, block_of_each, axis); });
}

/// The operands of WebNN's two operators.
Arguments quantization_operands(Node& n, const Value& x, const Quantization& quantization, DataType integers) {
  Value scale = spread(n, quantization.scale, x.shape, quantization);
  if (!quantization.zero_point) return {x, scale, zeros_of(n, integers, scale.shape)};
  Value zero_point = spread(n, in_storage_type(*quantization.zero_point), x.shape, quantization);
  // One of the two may be a single number beside a vector.
  if (element_count(scale.shape) == 1) {
    scale = n.expand(scale, zero_point.shape);
  } else if (element_count(zero_point.shape) == 1) {
    zero_point = moved(n, zero_point, [&](const Value& plain) { return n.expand(plain, scale.shape); });
  }
  return {x, scale, zero_point};
}

Quantization read_quantization(Node& n, DataType scale_type) {
  const int64_t block_size = n.integer("block_size", 0);
  if (block_size < 0) fail("block_size is {}, but must not be negative", block_size);
  return {n.cast(n.input(1), scale_type), n.optional_input(2), n.integer("axis", 1), block_size};
}

Value quantize_linear(Node& n) {
  n.ignore("saturate");  // it applies to float8 only
  if (const int64_t code = n.integer("precision", 0); code != 0 && element_type(code).storage != DataType::kFloat32) {
    fail(ErrorCode::kNotSupported, "a precision other than float32 is not supported");
  }
  const DataType working =
      n.input(0).type == n.input(1).type && is_float(n.input(0).type) ? n.input(0).type : DataType::kFloat32;
  const Quantization quantization = read_quantization(n, working);
  const int64_t code = n.integer("output_dtype", 0);
  InnerType type = code != 0 ? inner_type(code) : InnerType{{DataType::kUint8}};
  if (quantization.zero_point) type = type_of(*quantization.zero_point);
  return quantize(n, n.cast(n.input(0), working), quantization, type);
}

Value dequantize_linear(Node& n) {
  const int64_t code = n.integer("output_dtype", 0);
  const InnerType type = code != 0 ? inner_type(code) : type_of(n.input(1));
  const DataType working = type.storage == n.input(1).type ? type.storage : DataType::kFloat32;
  return typed(n.cast(dequantize(n, n.input(0), read_quantization(n, working)), type.storage), type);
}

}  // namespace

Value dequantize(Node& n, const Value& x, const Quantization& quantization) {
  return n.call("dequantizeLinear", quantization_operands(n, in_storage_type(x), quantization, x.type));
}

Value quantize(Node& n, const Value& x, const Quantization& quantization, const InnerType& type) {
  Value y = n.call("quantizeLinear", quantization_operands(n, x, quantization, type.storage));
  if (type.emulates == Emulated::kInt16) y = n.call_with("min", n.call_with("max", y, INT16_MIN), INT16_MAX);
  if (type.emulates == Emulated::kUint16) y = n.call_with("min", y, UINT16_MAX);
  return typed(y, type);
}

Value centered(Node& n, const Value& x, const std::optional<Value>& zero_point, int64_t axis) {
  return dequantize(n, x, {n.scalar(DataType::kFloat32, 1), zero_point, axis});
}

Values quantize_to_range(Node& n, const Value& x) {
  constexpr InnerType kBytes = {{DataType::kUint8}};
  const Value low = n.call_with("min", n.call("reduceMin", {x}), 0);
  const Value span = n.call("sub", {n.call_with("max", n.call("reduceMax", {x}), 0), low});
  const Value scale =
      n.call("where", {n.call_with("equal", span, 0), n.scalar(x.type, 1), n.call_with("div", span, 255)});
  const Value zero_point = quantize(n, n.call("neg", {low}), {scale}, kBytes);
  return {quantize(n, x, {scale, zero_point}, kBytes), scale, zero_point};
}

Converters quantization_converters() {
  return {
      {"DequantizeLinear", dequantize_linear},
      {"DynamicQuantizeLinear", [](Node& n) { return quantize_to_range(n, n.input(0)); }},
      {"QuantizeLinear", quantize_linear},
  };
}

}  // namespace weft::onnx
