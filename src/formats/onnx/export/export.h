#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string_view>
#include <vector>

#include "formats/model_file.h"
#include "graph/graph.h"

namespace weft::onnx {

/// Protobuf's limit on one message.
inline constexpr int64_t kMaxModelBytes = std::numeric_limits<int32_t>::max();

/// A model of more than `max_bytes` keeps its weights in a second file, named as `path` with ".data" added.
SaveReport export_model(const Graph& graph, const std::filesystem::path& path, int64_t max_bytes = kMaxModelBytes);

/// The bytes of such a file. Inputs and outputs are in the signature's order. Refuses a model past kMaxModelBytes.
std::vector<std::byte> export_model(const Graph& graph);

bool can_export(const Operator& op);

}  // namespace weft::onnx
