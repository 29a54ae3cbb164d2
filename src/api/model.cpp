#include "api/model.h"

#include "core/archive.h"

namespace weft {

Model::Model(Graph graph, const Backend& backend) : signature_(graph.signature) {
  if (graph.has_control()) {
    staged_ = std::make_unique<StagedExecutable>(graph, backend);
  } else {
    executable_ = backend.compile(std::move(graph));
  }
}

Model::Model(ArchiveReader& saved, const Backend& backend) : signature_(saved.read<Signature>()) {
  if (saved.read<bool>()) {
    staged_ = std::make_unique<StagedExecutable>(saved, backend);
  } else {
    executable_ = backend.restore(saved);
  }
}

void Model::save(ArchiveWriter& to) const {
  to.write(signature_, staged_ != nullptr);
  return staged_ ? staged_->save(to) : executable_->save(to);
}

std::vector<Tensor> Model::run(std::span<const NamedTensor> inputs) const {
  constexpr size_t kFewPorts = 8;
  SmallVector<const NamedTensor*, kFewPorts> matched;
  match_ports(signature_.inputs, "input", inputs, matched);
  std::vector<Extents> input_extents;
  input_extents.reserve(matched.size());
  SmallVector<const std::byte*, kFewPorts> input_data;
  for (size_t i = 0; i < matched.size(); ++i) {
    const Tensor& input = matched[i]->tensor;
    check_type(signature_.inputs[i], "input", input);
    input_extents.push_back(input.extents());
    input_data.push_back(input.data());
  }
  const Bindings bindings = signature_.bind(input_extents);
  if (staged_) {
    std::vector<Tensor> ordered;
    ordered.reserve(matched.size());
    for (const NamedTensor* input : matched) ordered.push_back(input->tensor);
    return staged_->run(bindings, ordered);
  }

  std::vector<Tensor> outputs;
  outputs.reserve(signature_.outputs.size());
  SmallVector<std::byte*, kFewPorts> output_data;
  for (const Port& port : signature_.outputs) {
    outputs.push_back(recycler_->make(port.descriptor.type, evaluate(port.descriptor.shape, bindings)));
    output_data.push_back(outputs.back().data());
  }
  executable_->run(bindings, input_data, output_data);
  return outputs;
}

void check_type(const Port& port, std::string_view role, const Tensor& tensor) {
  if (tensor.type() != port.descriptor.type) {
    fail("{} {} is {}, but the model expects {}", role, quote(port.name), tensor.descriptor(), describe_type(port));
  }
}

}  // namespace weft
