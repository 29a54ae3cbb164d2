// weftnn.Graph.

#include <optional>
#include <utility>
#include <vector>

#include "arguments.h"
#include "arrays.h"
#include "backends/profile.h"
#include "classes.h"

namespace weft::python {
namespace {

nb::dict run(const PythonGraph& self, nb::handle feeds) {
  const Signature& signature = self.graph->signature();
  std::vector<NamedTensor> inputs;
  std::vector<nb::object> owners;  // another thread may empty the dict during the run
  inputs.reserve(signature.inputs.size());
  owners.reserve(signature.inputs.size());
  for (const auto [key, value] : parse_dict(feeds, "inputs", "arrays")) {
    std::string name = parse_string(key, "an input's name");
    const Port& port = signature.input(name);
    std::optional<BorrowedTensor> array = borrow_array(value, port.descriptor.type);
    if (!array) {
      fail("input {} is {}, but the model expects {}", quote(name), describe_value(value), describe_type(port));
    }
    inputs.push_back({std::move(name), std::move(array->tensor)});
    owners.push_back(std::move(array->owner));
  }

  const std::vector<Tensor> outputs = without_gil([&] { return self.graph->run(inputs); });
  nb::dict results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    results[self.output_names[i]] = to_array(outputs[i], signature.outputs[i].is_bool);
  }
  return results;
}

nb::list profile(const PythonGraph& self, nb::handle feeds) {
  Profiler profiler;
  run(self, feeds);
  const nb::object step_type = nb::module_::import_("weftnn").attr("Step");
  nb::list steps;
  for (const StepProfile& step : profiler.take_steps()) {
    const nb::tuple sources = to_tuple(step.sources, [](const std::string& call) { return to_str(call); });
    steps.append(step_type(to_str(step.kind), sources, to_str(step.result), step.multiply_adds, step.bytes, step.start,
                           step.seconds));
  }
  return steps;
}

nb::dict compute_shapes(const PythonGraph& self, nb::handle shapes) {
  std::vector<NamedExtents> inputs;
  for (const auto [key, value] : parse_dict(shapes, "inputs", "shapes")) {
    const std::string name = parse_string(key, "an input's name");
    inputs.push_back({name, parse_extents(value, text("inputs[{}]", quote(name)))});
  }
  nb::dict results;
  for (const auto& [name, extents] : self.graph->compute_shapes(inputs)) results[to_str(name)] = to_tuple(extents);
  return results;
}

template <std::vector<Port> Signature::* Ports>
nb::tuple describe_ports(const PythonGraph& self) {
  const nb::object port_type = nb::module_::import_("weftnn").attr("Port");
  const auto describe_size = [](const Dim& size) { return size.constant() ? to_size(size) : to_str(to_string(size)); };
  return to_tuple(self.graph->signature().*Ports, [&](const Port& port) {
    return port_type(to_str(port.name), to_dtype(port.descriptor.type, port.is_bool),
                     to_tuple(port.descriptor.shape, describe_size));
  });
}

nb::object repr(const PythonGraph& self) {
  const Signature& signature = self.graph->signature();
  return to_str(text("<weftnn.Graph {} -> {} on {}>", describe(signature.inputs), describe(signature.outputs),
                     self.graph->context().backend_description()));
}

}  // namespace

PythonGraph::PythonGraph(nb::handle context, std::shared_ptr<ContextGraph> graph)
    : context(nb::borrow(context)), graph(std::move(graph)) {
  for (const Port& port : this->graph->signature().outputs) output_names.push_back(to_str(port.name));
}

void define_graph(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<PythonGraph>(module, "Graph", "A compiled graph. Any number of threads may run it at once.")
      .def("run", kGuarded<run>, "inputs"_a.none(),
           "Takes an array for each input's name. Returns a dict of new arrays, in the graph's output order.")
      .def("profile", kGuarded<profile>, "inputs"_a.none(),
           "Runs the graph once, and returns a Step for each step of that run.")
      .def("compute_shapes", kGuarded<compute_shapes>, "inputs"_a.none(),
           "Takes a shape for each input's name. Returns a dict of the outputs' shapes, without running the graph.")
      .def_prop_ro("inputs", kGuarded<describe_ports<&Signature::inputs>>, "A Port for each input.")
      .def_prop_ro("outputs", kGuarded<describe_ports<&Signature::outputs>>, "A Port for each output.")
      .def_ro("context", &PythonGraph::context, "The Context that can dispatch the graph.")
      .def(
          "destroy", [](const PythonGraph& self) { self.graph->destroy(); }, "Frees the graph's memory now.")
      .def("__repr__", kGuarded<repr>)
      .attr("__module__") = "weftnn";
}

}  // namespace weft::python
