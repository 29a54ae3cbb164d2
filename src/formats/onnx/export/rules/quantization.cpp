// ONNX's operators take a scale for the tensor, for each index of one axis, or for each block along one axis, and
// hardly any 32-bit integers. The rest of WebNN's is written as arithmetic.
#include <algorithm>
#include <optional>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

/// How ONNX wants the scale and zero point.
struct Granularity {
  Shape shape;
  Attributes attributes;
};

std::optional<Granularity> find_granularity(const Step& s) {
  const Shape& input = s.shape();
  const Shape& scale = s.shape(1);
  Axes varying;  // the axes along which the scale changes
  Axes shared;   // those along which elements share one
  for (int axis = 0; axis < s.rank(); ++axis) {
    if (scale[axis] != 1) varying.push_back(axis);
    if (scale[axis] != input[axis]) shared.push_back(axis);
  }
  if (varying.empty()) return Granularity{};
  if (const int axis = varying[0]; varying.size() == 1 && scale[axis] == input[axis]) {
    return Granularity{{scale[axis]}, {{"axis", axis}}};
  }
  const int axis = shared.empty() ? 0 : shared[0];
  const std::optional<int64_t> block = floor_div(input[axis], scale[axis]).constant();
  if (shared.size() > 1 || block.value_or(0) < 1) return std::nullopt;
  s.writer.require_opset(21);
  return Granularity{scale, {{"axis", axis}, {"block_size", *block}}};
}

/// Engines choose their integer kernels only for parameters that are constants, so those are reshaped here.
Value parameter(const Step& s, size_t index, const Shape& shape) {
  const Value x = s.input(index);
  if (shape == s.shape(index)) return x;
  if (!x.constant) return reshape(x, shape);
  return s.writer.constant(Tensor(x.constant->type(), evaluate(shape, {}), x.constant->memory()));
}

/// A scale or zero point in `type`, repeated so that it broadcasts against the input.
Value spread(const Step& s, size_t index, Element type) {
  Value x = cast(s.input(index), type);
  for (int axis = 0; axis < s.rank(); ++axis) {
    const Dim& size = s.shape()[axis];
    const Dim& count = s.shape(1)[axis];
    if (count == 1 || count == size) continue;
    const Value block = s.writer.size(max(floor_div(size, count), 1));
    x = gather(x, iota(s.writer, size) / block, axis);
  }
  return x;
}

Results quantize(const Step& s) {
  const DataType type = s.result().type;
  const Value x = widen(s.input());  // the quotient is a float32, which decides what is a tie
  if (const auto form = byte_size(type) == 1 ? find_granularity(s) : std::nullopt) {
    return s.writer.add("QuantizeLinear", {x, widen(parameter(s, 1, form->shape)), parameter(s, 2, form->shape)},
                        {element_of(type)}, form->attributes);
  }
  constexpr int64_t kSaturating = int64_t{1} << 32;  // this many steps, from any zero point
  const Value steps = node("Round", {x / spread(s, 1, Element::kFloat32)});
  const Value count = clip(where(test("IsNaN", {steps}), like(steps, 0), steps), -kSaturating, kSaturating);
  const Value zero_point = spread(s, 2, Element::kInt64);
  return clip(cast(count, Element::kInt64) + zero_point, Number(-kInfinity).rounded_to(type),
              Number(kInfinity).rounded_to(type));
}

Results dequantize(const Step& s) {
  const Value x = s.input();
  const bool is_bias =
      x.type == Element::kInt32 && is_constant_where(s.input(2), [](Number n) { return n.as<int64_t>() == 0; });
  if (const auto form = is_bias || byte_size(storage_of(x.type)) == 1 ? find_granularity(s) : std::nullopt) {
    return s.writer.add("DequantizeLinear", {x, parameter(s, 1, form->shape), parameter(s, 2, form->shape)},
                        {element_of(s.result().type)}, form->attributes);
  }
  const Value zero_point = spread(s, 2, Element::kInt64);
  const Value steps = cast(cast(x, Element::kInt64) - zero_point, Element::kFloat32);
  return steps * spread(s, 1, Element::kFloat32);
}

}  // namespace

Rules quantization_rules() { return {{"quantizeLinear", quantize}, {"dequantizeLinear", dequantize}}; }

}  // namespace weft::onnx::exporter
