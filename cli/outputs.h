#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/tensor.h"
#include "graph/signature.h"

namespace weft::cli {

/// A line or two about a tensor's values.
std::vector<std::string> summarize(const Tensor& tensor);

/// Writes each tensor to a file of its own directly in `directory`, whatever the ports are called. Returns the paths.
std::vector<std::filesystem::path> save_outputs(const std::filesystem::path& directory, const std::vector<Port>& ports,
                                                const std::vector<Tensor>& tensors);

}  // namespace weft::cli
