// The native part of the Python package. weftnn/_native.pyi gives its types.

#include <nanobind/nanobind.h>

#include <algorithm>
#include <limits>
#include <utility>
#include <vector>

#include "api/model.h"
#include "arrays.h"
#include "boundary.h"
#include "core/error.h"

namespace weft::python {
namespace {

struct PythonGraph {
  Model model;
  std::vector<nb::object> output_names;  ///< Made once, so that a run neither decodes nor hashes them.
};

std::filesystem::path parse_path(nb::handle path) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&bytes)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes).c_str();
}

LoadOptions parse_options(nb::handle threads, nb::handle backend) {
  LoadOptions options;
  if (!threads.is_none()) {
    const Py_ssize_t count = PyIndex_Check(threads.ptr()) ? PyNumber_AsSsize_t(threads.ptr(), nullptr) : 0;
    if (PyErr_Occurred()) throw nb::python_error();
    if (count < 1 || count > std::numeric_limits<int>::max()) {
      fail("threads must be a positive number of threads or None, not {}", from_str(nb::repr(threads)));
    }
    options.threads = static_cast<int>(count);
  }
  if (!nb::isinstance<nb::str>(backend)) fail("backend must be a str, not {}", class_name(backend));
  options.backend = from_str(backend);
  return options;
}

PythonGraph load(nb::handle path, nb::handle threads, nb::handle backend) {
  const std::filesystem::path file = parse_path(path);
  const LoadOptions options = parse_options(threads, backend);
  Model model = [&] {
    const GilRelease release;
    return Model::load(file, options);
  }();
  std::vector<nb::object> names;
  for (const Port& port : model.signature().outputs) names.push_back(to_str(port.name));
  return {std::move(model), std::move(names)};
}

/// Other mappings, such as a tokenizer's result or an .npz file, are copied into a dict.
nb::dict as_dict(nb::handle feeds, const std::vector<Port>& ports) {
  if (nb::isinstance<nb::dict>(feeds)) return nb::borrow<nb::dict>(feeds);
  if (!nb::hasattr(feeds, "keys")) {
    fail("inputs must be a dict from names to arrays, not {}; the model takes {}", class_name(feeds), describe(ports));
  }
  nb::dict copy;
  copy.update(feeds);
  return copy;
}

nb::dict run(const PythonGraph& graph, nb::handle feeds) {
  const Signature& signature = graph.model.signature();
  std::vector<NamedTensor> inputs;
  std::vector<nb::object> owners;  // another thread may empty the dict during the run
  for (const auto [key, value] : as_dict(feeds, signature.inputs)) {
    if (!nb::isinstance<nb::str>(key)) fail("an input's name must be a str, not {}", class_name(key));
    std::string name = from_str(key);
    const Descriptor& expected = signature.input(name).descriptor;
    std::optional<BorrowedTensor> array = borrow_array(value, expected.type);
    if (!array) fail("input {} is {}, but the model expects {}", quote(name), describe_value(value), expected);
    inputs.push_back({std::move(name), std::move(array->tensor)});
    owners.push_back(std::move(array->owner));
  }

  const std::vector<Tensor> outputs = [&] {
    const GilRelease release;
    return graph.model.run(inputs);
  }();
  nb::dict results;
  for (size_t i = 0; i < outputs.size(); ++i) results[graph.output_names[i]] = to_array(outputs[i]);
  return results;
}

template <std::vector<Port> Signature::* Ports>
nb::tuple describe_ports(const PythonGraph& graph) {
  const nb::object port_type = nb::module_::import_("weftnn").attr("Port");
  nb::list ports;
  for (const auto& [name, descriptor] : graph.model.signature().*Ports) {
    nb::list shape;
    for (const Dim& dim : descriptor.shape) {
      const std::optional<int64_t> size = dim.constant();
      shape.append(size ? nb::cast(*size) : to_str(to_string(dim)));
    }
    ports.append(port_type(to_str(name), to_dtype(descriptor.type), nb::tuple(shape)));
  }
  return nb::tuple(ports);
}

nb::object repr(const PythonGraph& graph) {
  const Signature& signature = graph.model.signature();
  return to_str(text("<weftnn.Graph {} -> {} on {}>", describe(signature.inputs), describe(signature.outputs),
                     graph.model.backend_description()));
}

void define(nb::module_& module) {
  using namespace nb::literals;
  import_numpy();
  nb::set_leak_warnings(false);  // a graph that a daemon thread still holds at exit is no fault
  module.attr("__version__") = WEFTNN_VERSION;
  module.attr("Error") = error_type();

  nb::class_<PythonGraph>(module, "Graph", "A loaded model. Any number of threads may run it at once.")
      .def("run", kGuarded<run>, "inputs"_a.none(),
           "Takes an array for each input's name. Returns a dict of new arrays, in the model's output order.")
      .def_prop_ro("inputs", kGuarded<describe_ports<&Signature::inputs>>, "A Port for each input.")
      .def_prop_ro("outputs", kGuarded<describe_ports<&Signature::outputs>>, "A Port for each output.")
      .def("__repr__", kGuarded<repr>)
      .attr("__module__") = "weftnn";

  module.def("load", kGuarded<load>, "path"_a.none(), nb::kw_only(), "threads"_a = nb::none(),
             "backend"_a.none() = "cpu",
             "Loads an ONNX file. `threads` defaults to every available processor; `backend` is 'cpu' or 'reference'.");
}

}  // namespace
}  // namespace weft::python

NB_MODULE(_native, module) { weft::python::define(module); }
