// Sequences exist only at load: each use of one becomes calls on the tensors that it holds. This is Loop's part in
// that.
#pragma once

#include <cstdint>

#include "formats/onnx/node.h"

namespace weft::onnx {

/// Stands in a loop's body for the sequence that is carried value `position`. It can only be appended to.
Value growing_sequence(int64_t position);
/// The one item that a turn has appended to that sequence.
Value appended_item(const Value& sequence, int64_t position);
/// `initial`, followed by the items along the first axis of `stack`.
Value grown_sequence(Node& n, const Value& initial, const Value& stack);

}  // namespace weft::onnx
