#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/dim.h"
#include "graph/graph.h"

namespace weft {

class ArchiveReader;
class ArchiveWriter;

/// A compiled graph. Any number of threads may run it at once.
class Executable {
 public:
  virtual ~Executable() = default;

  /// The buffers are dense, in the signature's order, and have the sizes that `bindings` give them. The bindings come
  /// from Signature::bind. No output overlaps another buffer.
  virtual void run(const Bindings& bindings, std::span<const std::byte* const> inputs,
                   std::span<std::byte* const> outputs) const = 0;
  virtual void save(ArchiveWriter& to) const = 0;
};

class Backend {
 public:
  virtual ~Backend() = default;

  /// The graph has no control operations. The result may outlive the back end.
  [[nodiscard]] virtual std::unique_ptr<Executable> compile(Graph graph) const = 0;
  /// For the parts of one model, which may have weights in common.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Executable>> compile_together(std::vector<Graph> graphs) const {
    std::vector<std::unique_ptr<Executable>> executables;
    executables.reserve(graphs.size());
    for (Graph& graph : graphs) executables.push_back(compile(std::move(graph)));
    return executables;
  }
  /// Reads what one of its executables saved.
  [[nodiscard]] virtual std::unique_ptr<Executable> restore(ArchiveReader& from) const = 0;
  /// All that decides what `compile` makes of a graph. Back ends with the same target restore each other's work.
  [[nodiscard]] virtual std::string target() const = 0;
  /// For people, as in "cpu (avx512, 2 threads)".
  [[nodiscard]] virtual std::string description() const = 0;
};

}  // namespace weft
