// Probabilities lose their digits near 0 and 1. These keep them, also where a model spells a layer out in steps.
#pragma once

#include <optional>

#include "formats/onnx/node.h"

namespace weft::onnx {

Value log_softmax_along(Node& n, const Value& x, int axis);

/// Log. Of sum(exp(x - max(x))), it is as accurate as in LogSoftmax.
Value logarithm(Node& n);

/// If `x` is a float16 softmax, masked or not, the same in float32. Over a long row most of its elements would be
/// subnormal, so a product takes them unrounded, as fused attention does.
std::optional<Value> unrounded_probabilities(Node& n, const Value& x);

}  // namespace weft::onnx
