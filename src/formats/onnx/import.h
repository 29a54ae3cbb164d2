#pragma once

#include <filesystem>

#include "graph/graph.h"

namespace weft::onnx {

/// The graph doesn't refer to the file afterwards. Errors start with the path.
Graph import_model(const std::filesystem::path& path);

}  // namespace weft::onnx
