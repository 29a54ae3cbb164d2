#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <utility>

#include "formats/model_file.h"
#include "graph/graph.h"

namespace weft::onnx {

/// Large constants stay in the file until the graph is compiled. Errors start with the path.
Graph import_model(const std::filesystem::path& path, const LoadOptions& options = {});
/// Copies what it keeps of `bytes`. Refuses external data.
Graph import_model(std::span<const std::byte> bytes, const LoadOptions& options = {});

/// The name and values of the TensorProto that a file holds, as those of ONNX's test data do.
std::pair<std::string, Tensor> import_tensor(const std::filesystem::path& path);

}  // namespace weft::onnx
