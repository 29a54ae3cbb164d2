// Quantizing and dequantizing with ONNX's ways to spread a scale and a zero point over a tensor.
#pragma once

#include <optional>

#include "formats/onnx/node.h"

namespace weft::onnx {

struct Quantization {
  /// One number, a vector along `axis`, or of the tensor's rank.
  Value scale;
  /// Likewise. It is 0 if left out.
  std::optional<Value> zero_point{};
  int64_t axis = 0;
  /// If positive, how many elements along `axis` share a scale. The last block may be short.
  int64_t block_size = 0;
};

/// To the type of the scale.
Value dequantize(Node& n, const Value& x, const Quantization& quantization);
Value quantize(Node& n, const Value& x, const Quantization& quantization, const InnerType& type);
/// x - zero_point, as float32.
Value centered(Node& n, const Value& x, const std::optional<Value>& zero_point = {}, int64_t axis = 0);

/// DynamicQuantizeLinear: the uint8 values, their scale and their zero point.
Values quantize_to_range(Node& n, const Value& x);

/// The `count` digits of each number in the last axis, lowest first, side by side in that axis.
Value to_digits(Node& n, const Value& x, int64_t radix, int64_t count);

}  // namespace weft::onnx
