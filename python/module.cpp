// The native part of the Python package.

#include <nanobind/nanobind.h>

#include "arrays.h"
#include "classes.h"

NB_MODULE(_native, module) {
  using namespace weft::python;
  import_numpy();
  nb::set_leak_warnings(false);  // a graph that a daemon thread still holds at exit is no fault
  module.attr("__version__") = WEFTNN_VERSION;
  module.attr("Error") = error_type();
  module.attr("InvalidArgumentError") = error_type(weft::ErrorCode::kInvalidArgument);
  module.attr("InvalidStateError") = error_type(weft::ErrorCode::kInvalidState);
  define_size(module);
  define_graph(module);
  define_context(module);
  define_builder(module);
}
