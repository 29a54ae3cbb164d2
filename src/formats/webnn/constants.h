// The values that a graph file holds itself.
#pragma once

#include <optional>

#include "core/tensor.h"
#include "formats/json.h"

namespace weft::webnn {

/// From an initializer of the kind "scalar" or "inlineBytes".
Tensor read_inline(const json::Value& init, DataType type, const Extents& extents);
/// From the options of a `constant` node, whose data is in base64.
Tensor read_constant_node(const json::Value& options);

/// The value of every element, if there is one and it survives rustnn, which passes it through float32.
std::optional<Number> fill_value(const Tensor& tensor);
json::Value write_inline(const Tensor& tensor);

}  // namespace weft::webnn
