#pragma once

#include <functional>
#include <string>
#include <vector>

#include "formats/model_file.h"
#include "formats/webnn/document.h"

namespace weft::webnn {

/// Puts a constant of this name in a weights file, and returns the name that it has there.
using WeightStore = std::function<std::string(const std::string& name, const Tensor& tensor)>;

/// The contents of a graph file. Without a `store`, it holds every constant itself.
std::string write_graph(const Graph& graph, const std::string& name, Form form, const SaveOptions& options,
                        const WeightStore& store, std::vector<Renaming>& renamed);

}  // namespace weft::webnn
