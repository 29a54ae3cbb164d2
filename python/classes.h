// The native classes that the parts of the module share. weftnn/_native.pyi gives their types.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "api/context.h"
#include "boundary.h"

namespace weft::python {

struct PythonContext {
  std::shared_ptr<Context> context;
};

struct PythonTensor {
  std::shared_ptr<ContextTensor> tensor;
  nb::object array{};  ///< Whose memory the tensor uses, if any. Held here, where it is released under the GIL.
};

struct PythonGraph {
  /// `context` is a PythonContext.
  PythonGraph(nb::handle context, std::shared_ptr<ContextGraph> graph);

  nb::object context;
  std::shared_ptr<ContextGraph> graph;
  std::vector<nb::object> output_names;  ///< Made once, so that a run neither decodes nor hashes them.
};

/// An int, or a weftnn.Size if `size` depends on a named one.
nb::object to_size(const Dim& size);

void define_builder(nb::module_& module);
void define_context(nb::module_& module);
void define_graph(nb::module_& module);
void define_size(nb::module_& module);

}  // namespace weft::python
