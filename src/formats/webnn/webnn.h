// The graph files of the webnn-graph project, as text or JSON. docs/formats.md describes them.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "formats/model_file.h"
#include "formats/webnn/document.h"

namespace weft::webnn {

/// Whether `bytes` start as text or JSON do, which no ONNX model does.
bool is_document(std::span<const std::byte> bytes);

/// `path` is where the bytes are from, for errors and to find the weights. It is empty if they are from memory.
Graph load(std::span<const std::byte> bytes, const std::filesystem::path& path, const LoadOptions& options);

/// Large constants go into a safetensors file beside it.
SaveReport save(const Graph& graph, const std::filesystem::path& path, Form form, const SaveOptions& options);

}  // namespace weft::webnn
