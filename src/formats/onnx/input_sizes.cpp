#include "formats/onnx/input_sizes.h"

#include <algorithm>

#include "core/text.h"

namespace weft::onnx {

InputSizes::InputSizes(const GraphProto& graph, const LoadOptions& options) : options_(options) {
  find_readers(graph, nullptr);
  for (const ValueInfoProto& input : graph.inputs) {
    if (!input.shape) continue;
    for (const auto& dimension : *input.shape) {
      taken_.emplace(dimension.param);
      if (readers_[input.name] == nullptr) owners_.emplace(dimension.param, nullptr);
    }
  }
}

Dim InputSizes::named(const ValueInfoProto& input, size_t axis) {
  const std::string_view name = (*input.shape)[axis].param;
  if (name.empty() || name == "?" || name == "-1" || name == "None") return fresh(text("{}_dim{}", input.name, axis));
  // The inputs of a branch that won't run, such as a merged decoder's past, come with the right batch but any length.
  const Part reader = readers_[input.name];
  if (axis == 0 || owners_.emplace(name, reader).first->second == reader) return options_.size(std::string(name));
  const auto [apart, is_new] = set_apart_.try_emplace({name, reader});
  if (is_new) apart->second = fresh(std::string(name));
  return apart->second;
}

void InputSizes::find_readers(const GraphProto& graph, Part part) {
  const auto read = [&](std::string_view name) {
    if (Part& reader = readers_.emplace(name, part).first->second; reader != part) reader = nullptr;
  };
  for (const ValueInfoProto& output : graph.outputs) read(output.name);
  for (const NodeProto& node : graph.nodes) {
    std::ranges::for_each(node.inputs, read);
    for (const AttributeProto& attribute : node.attributes) {
      const auto* inner = std::get_if<Subgraph>(&attribute.value);
      if (inner != nullptr) find_readers(**inner, part != nullptr ? part : inner->get());
    }
  }
}

Dim InputSizes::fresh(std::string name) {
  while (!taken_.insert(name).second) name += '_';
  return options_.size(name);
}

}  // namespace weft::onnx
