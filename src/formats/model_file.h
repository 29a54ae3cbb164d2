// Models in every format that weftnn knows: ONNX, and .webnn text and JSON.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace weft {

struct LoadOptions {
  /// Weights whose file is absent become zeros that take no memory, which is enough to describe a model.
  bool allow_missing_weights = false;
  /// If not null, receives the names of those weights.
  std::vector<std::string>* missing_weights = nullptr;
  /// Named sizes that are to be constants.
  Bindings sizes{};
  /// Called before each file is read or looked for.
  std::function<void(const std::filesystem::path&)> consults = [](const std::filesystem::path&) {};

  [[nodiscard]] Dim size(const std::string& name) const {
    const auto fixed = std::ranges::find(sizes, name, &Bindings::value_type::first);
    return fixed != sizes.end() ? fixed->second : Dim::named(name);
  }
};

/// Large constants stay in their files until the graph is compiled. Errors start with the path.
Graph load_model(const std::filesystem::path& path, const LoadOptions& options = {});
/// Tells the format by the content, of which the graph keeps nothing. There are no files beside such a model.
Graph load_model(std::span<const std::byte> bytes, const LoadOptions& options = {});

struct SaveOptions {
  /// .webnn gives each named size a bound. This is the one for those that have none; 0 stands for WebNN's limit.
  int64_t max_size = 0;
};

/// An input or output whose name the format can't hold.
struct Renaming {
  std::string role;  ///< "input" or "output".
  std::string from, to;
};

struct SaveReport {
  std::vector<std::filesystem::path> files;  ///< The model's own, then any that holds weights.
  std::vector<Renaming> renamed;
};

/// The extension chooses the format: .onnx, .webnn or .json, in either case. A failure leaves older files as they were,
/// and they may be the ones that the graph was loaded from.
SaveReport save_model(const Graph& graph, const std::filesystem::path& path, const SaveOptions& options = {});

/// The graph as .webnn text that holds all of its constants. Comments at its end list what was renamed.
std::string webnn_text(const Graph& graph, const SaveOptions& options = {});

}  // namespace weft
