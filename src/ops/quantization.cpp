// Conversions between floats and integers, with a scale and a zero point for each block of elements.
#include <limits>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

constexpr TypeSet kQuantizedTypes = {DataType::kInt8,   DataType::kUint8, DataType::kInt32,
                                     DataType::kUint32, DataType::kInt4,  DataType::kUint4};

void check_blocks(Check& check) {
  const Shape& input = check.input().shape;
  const Shape& scale = check.operand("scale").shape;
  if (scale.size() != input.size()) {
    fail("scale has the shape {}, but must have the input's rank, {}", scale, input.size());
  }
  check.require_shape("zeroPoint", scale);
  for (size_t axis = 0; axis < input.size(); ++axis) {
    if (scale[axis] == input[axis]) continue;
    check.require(input[axis] - floor_div(input[axis], scale[axis]) * scale[axis], Relation::kEquals, 0,
                  "the remainder of dividing dimension {} of input {} by that of scale {}", axis, input, scale);
  }
}

Descriptors infer_quantize(Check& check) {
  check_blocks(check);
  return {{check.operand("zeroPoint").type, check.input().shape}};
}

Descriptors infer_dequantize(Check& check) {
  check_blocks(check);
  return {{check.operand("scale").type, check.input().shape}};
}

/// The operands, reshaped to broadcast: an axis that has blocks becomes two, for the block and the place in it.
struct Blocks {
  Value input, scale, zero_point;
};

Blocks split_blocks(const Lowering& call) {
  Shape elements;
  Shape blocks;
  for (int axis = 0; axis < call.input()->rank(); ++axis) {
    const Dim& size = call.input()->shape()[axis];
    const Dim& count = call.operand("scale")->shape()[axis];
    blocks.push_back(count);
    if (count == 1 || count == size) {
      elements.push_back(size);
    } else {
      elements.insert(elements.end(), {count, floor_div(size, count)});
      blocks.emplace_back(1);
    }
  }
  return {reshape(call.input(), elements), reshape(call.operand("scale"), blocks),
          reshape(call.operand("zeroPoint"), blocks)};
}

/// A type in which sums and differences of quantized values are exact.
DataType exact_type(DataType type) { return byte_size(type) == 1 ? DataType::kInt32 : DataType::kInt64; }

Values lower_quantize(const Lowering& call) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto [x, scale, zero_point] = split_blocks(call);
  if (call.result().type == DataType::kInt8 || call.result().type == DataType::kUint8)
    return {reshape(quantize(x, scale, zero_point), call.result().shape)};
  const DataType exact = exact_type(call.result().type);
  const auto lowest = Number(-kInfinity).rounded_to(call.result().type).as<double>();
  const auto highest = Number(kInfinity).rounded_to(call.result().type).as<double>();
  const Value steps = prim::map(prim::Opcode::kRoundEven, {widen(x) / widen(scale)});
  // More steps than the type has saturate from any zero point. Leaving them out keeps the sum from wrapping.
  const Value sum = cast(minimum(maximum(steps, lowest - highest), highest - lowest), exact) + cast(zero_point, exact);
  return {reshape(cast(minimum(maximum(sum, lowest), highest), zero_point->type()), call.result().shape)};
}

Values lower_dequantize(const Lowering& call) {
  const auto [x, scale, zero_point] = split_blocks(call);
  const DataType exact = exact_type(x->type());
  const Value steps = cast(cast(x, exact) - cast(zero_point, exact), DataType::kFloat32);
  return {reshape(cast(steps * widen(scale), scale->type()), call.result().shape)};
}

}  // namespace

void add_quantization(Table& table) {
  table.add("quantizeLinear",
            {{"input", kFloatTypes}, {"scale", kFloatTypes, {}, "input"}, {"zeroPoint", kQuantizedTypes}}, {},
            infer_quantize, lower_quantize);
  table.add("dequantizeLinear",
            {{"input", kQuantizedTypes}, {"scale", kFloatTypes}, {"zeroPoint", kQuantizedTypes, {}, "input"}}, {},
            infer_dequantize, lower_dequantize);
}

}  // namespace weft
