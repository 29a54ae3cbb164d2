#include "inputs.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <random>

#include "core/error.h"
#include "formats/npy.h"

namespace weft::cli {
namespace {

/// The value of each named dimension that the inputs have.
using Sizes = std::map<std::string, int64_t>;

/// The input that NAME=FILE names. Either side may hold an equals sign of its own.
const Port& assigned_port(const Signature& signature, const std::string& assignment) {
  const Port* longest = nullptr;
  for (const Port& port : signature.inputs) {
    if (assignment.starts_with(port.name + '=') && (!longest || port.name.size() > longest->name.size())) {
      longest = &port;
    }
  }
  if (longest) return *longest;
  const size_t equals = assignment.find('=');
  if (equals == std::string::npos) {
    fail("--input takes NAME=FILE.npy, not {}; the model takes {}", quote(assignment), describe(signature.inputs));
  }
  return signature.input(assignment.substr(0, equals));
}

Tensor read_input(const Port& port, const std::string& file) {
  try {
    return npy::read(file);
  } catch (const Error& error) {
    throw error.within(text("input {} should be {}", quote(port.name), port.descriptor));
  }
}

Sizes default_sizes(const std::vector<Port>& ports) {
  Sizes sizes;
  for (const Port& port : ports) {
    for (const Dim& dim : port.descriptor.shape) {
      if (dim.name()) sizes[*dim.name()] = 1;
    }
  }
  return sizes;
}

void adopt_sizes(Sizes& sizes, const Shape& shape, const Extents& extents) {
  for (size_t axis = 0; axis < std::min(shape.size(), extents.size()); ++axis) {
    if (shape[axis].name()) sizes[*shape[axis].name()] = extents[axis];
  }
}

void assign_size(Sizes& sizes, const std::string& assignment) {
  const size_t equals = assignment.rfind('=');
  const char* end = assignment.data() + assignment.size();
  int64_t size = -1;
  if (equals == std::string::npos || std::from_chars(assignment.data() + equals + 1, end, size).ptr != end ||
      size < 0) {
    fail("--dim takes NAME=SIZE with a size of 0 or more, not {}", quote(assignment));
  }
  const std::string name = assignment.substr(0, equals);
  if (!sizes.contains(name)) {
    std::vector<std::string> known;
    for (const auto& entry : sizes) known.push_back(quote(entry.first));
    fail("the model has no dimension {}; it has {}", quote(name), known.empty() ? "fixed shapes" : join(known));
  }
  sizes[name] = size;
}

/// Only floats are random. Other inputs get values that any model accepts: 1 for a mask or a flag, which hides nothing,
/// and otherwise 0, the one index that every axis has.
void make_up(const Port& port, const Sizes& sizes, std::mt19937& generator, Inputs& inputs) {
  const DataType type = port.descriptor.type;
  Tensor tensor(type, evaluate(port.descriptor.shape, {sizes.begin(), sizes.end()}));
  const bool mask = type == DataType::kUint8 || port.name.find("mask") != std::string::npos;
  const bool random = is_float(type) && !mask;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    // The standard fixes the generator's numbers, but not those of its distributions.
    tensor.set(i, random ? static_cast<double>(generator()) * 0x1p-32 : static_cast<double>(mask));
  }
  inputs.tensors.push_back({port.name, std::move(tensor)});
  inputs.origins.push_back(random ? "random, from 0 to 1" : text("all {:d}", mask));
}

}  // namespace

Inputs gather_inputs(const Signature& signature, const InputOptions& options) {
  Inputs inputs;
  Sizes sizes = default_sizes(signature.inputs);
  for (const std::string& assignment : options.files) {
    const Port& port = assigned_port(signature, assignment);
    const std::string file = assignment.substr(port.name.size() + 1);
    inputs.tensors.push_back({port.name, read_input(port, file)});
    inputs.origins.push_back(file);
    adopt_sizes(sizes, port.descriptor.shape, inputs.tensors.back().tensor.extents());
  }
  for (const std::string& assignment : options.dims) assign_size(sizes, assignment);

  std::vector<Port> missing = signature.inputs;
  for (const NamedTensor& given : inputs.tensors) {
    std::erase_if(missing, [&](const Port& port) { return port.name == given.name; });
  }
  if (!missing.empty() && !options.random) {
    fail("the model needs {}; pass --input NAME=FILE.npy for each, or --random-inputs", describe(missing));
  }
  std::mt19937 generator;
  for (const Port& port : missing) make_up(port, sizes, generator, inputs);
  return inputs;
}

}  // namespace weft::cli
