// Integer operators on dimensions. A comparison is a formula too, which collapses to 0 or 1 when it can be proved.
#pragma once

#include <string_view>

#include "core/shape.h"

namespace weft::onnx {

/// 1 if a < b, and otherwise 0.
Dim is_less(const Dim& a, const Dim& b);
/// `condition` is 0 or 1.
Dim select(const Dim& condition, const Dim& if_true, const Dim& if_false);

/// Computes one element from the operands' elements.
using ElementRule = Dim (*)(const Shape& operands);

/// The rule of a WebNN element-wise operator, or null.
ElementRule find_element_rule(std::string_view op);

}  // namespace weft::onnx
