#pragma once

#include <memory>
#include <vector>

#include "backends/backend.h"
#include "compiler/stages.h"
#include "core/tensor.h"

namespace weft {

/// Runs a graph that has control operations. It does those itself, and has the back end run the segments between them.
/// Any number of threads may run it at once.
class StagedExecutable {
 public:
  StagedExecutable(const Graph& graph, const Backend& backend);
  StagedExecutable(ArchiveReader& saved, const Backend& backend);

  void save(ArchiveWriter& to) const;

  /// The bindings come from Signature::bind. The outputs share no memory with anything.
  [[nodiscard]] std::vector<Tensor> run(Bindings bindings, const std::vector<Tensor>& inputs) const;

 private:
  class Frame;

  StagedGraph graph_;
  std::vector<std::unique_ptr<Executable>> segments_;
};

}  // namespace weft
