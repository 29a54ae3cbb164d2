#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/tensor.h"
#include "graph/signature.h"

namespace weft::cli {

using Labels = std::vector<std::string>;

/// One on each line.
Labels read_labels(const std::filesystem::path& path);
/// Throws unless some output has a score for each label.
void check_labels_fit(const Labels& labels, const std::vector<Tensor>& outputs);

/// A few lines about a tensor's values. If it scores the labels, they give the best by name.
std::vector<std::string> summarize(const Tensor& tensor, const Labels& labels);

/// Writes each tensor to a file of its own directly in `directory`, whatever the ports are called. Returns the paths.
std::vector<std::filesystem::path> save_outputs(const std::filesystem::path& directory, const std::vector<Port>& ports,
                                                const std::vector<Tensor>& tensors);

}  // namespace weft::cli
