// An importer may leave out what it can't express, such as a branch, on the condition that no run needs it. An exported
// model must check those conditions too, or it would give wrong answers where weftnn gives an error.
#pragma once

#include "formats/onnx/export/writer.h"
#include "graph/control.h"

namespace weft::onnx::exporter {

/// `x`, computed only if the block's requirements hold. Those of its operations are left to ONNX's operators.
Value provided_that(const Value& x, const Graph& graph, const Block& block);

}  // namespace weft::onnx::exporter
