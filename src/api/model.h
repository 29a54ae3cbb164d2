#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "core/tensor.h"
#include "graph/graph.h"

namespace weft {

struct LoadOptions {
  std::string backend = "cpu";  ///< Or "reference".
  int threads = 0;              ///< 0 for every available processor.
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

/// A graph that is ready to run, at any sizes that its signature allows and from any number of threads.
class Model {
 public:
  static Model load(const std::filesystem::path& path, const LoadOptions& options = {});
  Model(Graph graph, const Backend& backend);

  [[nodiscard]] const Signature& signature() const { return signature_; }
  [[nodiscard]] const std::string& backend_description() const { return backend_description_; }

  /// Takes every input once, in any order, and reads them in place. Returns the outputs in the signature's order.
  [[nodiscard]] std::vector<Tensor> run(std::span<const NamedTensor> inputs) const;

 private:
  Signature signature_;
  std::string backend_description_;
  std::unique_ptr<Executable> executable_;
};

}  // namespace weft
