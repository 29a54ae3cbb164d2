#pragma once

#include <filesystem>

#include "graph/graph.h"

namespace weft::onnx {

/// Large constants stay in the file until the graph is compiled. Errors start with the path.
Graph import_model(const std::filesystem::path& path);

}  // namespace weft::onnx
