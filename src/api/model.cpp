#include "api/model.h"

#include <algorithm>
#include <utility>

#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "core/error.h"
#include "formats/onnx/import.h"

namespace weft {
namespace {

std::unique_ptr<Backend> make_backend(const LoadOptions& options) {
  if (options.backend == "cpu") return cpu::make_backend({.threads = options.threads});
  if (options.backend == "reference") return reference::make_backend();
  fail(R"(there is no back end {}; choose "cpu" or "reference")", quote(options.backend));
}

/// The tensors in the signature's order, with their names and types checked.
std::vector<const Tensor*> match(const Signature& signature, std::span<const NamedTensor> inputs) {
  const std::vector<Port>& ports = signature.inputs;
  std::vector<const Tensor*> matched(ports.size());
  for (const auto& [name, tensor] : inputs) {
    const Port* port = &signature.input(name);
    if (tensor.type() != port->descriptor.type) {
      fail("input {} is {}, but the model expects {}", quote(name), tensor.descriptor(), port->descriptor);
    }
    if (std::exchange(matched[port - ports.data()], &tensor) != nullptr) fail("input {} is given twice", quote(name));
  }
  if (const auto missing = std::ranges::find(matched, nullptr); missing != matched.end()) {
    fail("input {} is missing; the model takes {}", quote(ports[missing - matched.begin()].name), describe(ports));
  }
  return matched;
}

}  // namespace

Model Model::load(const std::filesystem::path& path, const LoadOptions& options) {
  const std::unique_ptr<Backend> backend = make_backend(options);
  return {onnx::import_model(path), *backend};
}

Model::Model(Graph graph, const Backend& backend)
    : signature_(graph.signature),
      backend_description_(backend.description()),
      executable_(backend.compile(std::move(graph))) {}

std::vector<Tensor> Model::run(std::span<const NamedTensor> inputs) const {
  std::vector<Extents> input_extents;
  std::vector<const std::byte*> input_data;
  for (const Tensor* input : match(signature_, inputs)) {
    input_extents.push_back(input->extents());
    input_data.push_back(input->data());
  }
  const Bindings bindings = signature_.bind(input_extents);

  std::vector<Tensor> outputs;
  std::vector<std::byte*> output_data;
  for (const Port& port : signature_.outputs) {
    outputs.emplace_back(port.descriptor.type, evaluate(port.descriptor.shape, bindings));
    output_data.push_back(outputs.back().data());
  }
  executable_->run(bindings, input_data, output_data);
  return outputs;
}

}  // namespace weft
