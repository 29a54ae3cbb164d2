#include "inputs.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <map>
#include <optional>
#include <random>
#include <sstream>

#include "console.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "formats/model_folder.h"
#include "formats/npy.h"
#include "formats/onnx/import.h"
#include "npz.h"

namespace weft::cli {
namespace {

/// The input that NAME=FILE names, or null for a plain FILE. Either side may hold an equals sign of its own.
const Port* assigned_port(const Signature& signature, const std::string& assignment) {
  const Port* longest = nullptr;
  for (const Port& port : signature.inputs) {
    if (assignment.starts_with(port.name + '=') && (!longest || port.name.size() > longest->name.size())) {
      longest = &port;
    }
  }
  const size_t equals = assignment.find('=');
  std::error_code ignored;
  if (longest || equals == std::string::npos || std::filesystem::exists(assignment, ignored)) return longest;
  return &signature.input(assignment.substr(0, equals));
}

/// For the formats that name their tensors.
std::optional<std::vector<NamedTensor>> read_named(const std::filesystem::path& file, const std::string& wanted = {}) {
  if (extension_of(file) == ".npz") return read_npz(file, wanted);
  if (extension_of(file) != ".pb") return std::nullopt;
  auto [name, tensor] = onnx::import_tensor(file);
  return {{{std::move(name), std::move(tensor)}}};
}

Tensor read_input(const Port& port, const std::string& file, const ImageOptions& options) {
  if (is_image(file)) return read_image(file, port.descriptor, options);
  const auto tensors = read_named(file, port.name);
  if (!tensors) return npy::read(file);
  const auto found =
      tensors->size() == 1 ? tensors->begin() : std::ranges::find(*tensors, port.name, &NamedTensor::name);
  if (found == tensors->end()) fail("{} holds {} arrays, and none of that name", file, tensors->size());
  return found->tensor;
}

std::vector<NamedTensor> read_inputs(const Signature& signature, const Port* named, const std::string& file,
                                     const ImageOptions& options) {
  const Port* port = named == nullptr && signature.inputs.size() == 1 ? signature.inputs.data() : named;
  if (port == nullptr) {
    const auto tensors = read_named(file);
    if (tensors && std::ranges::count(*tensors, "", &NamedTensor::name) == 0) return *tensors;
    fail("--input takes NAME=FILE, since {} names no input; the model takes {}", quote(file),
         describe(signature.inputs));
  }
  return within(text("input {} should be {}", quote(port->name), describe_type(*port)),
                [&]() -> std::vector<NamedTensor> { return {{port->name, read_input(*port, file, options)}}; });
}

/// NumPy has no 4-bit types, so their values come as int8 and uint8.
void pack_for(const Port& port, Tensor& tensor) {
  const DataType type = port.descriptor.type;
  if (!is_packed(type) || tensor.type() != unpacked(type)) return;
  Tensor packed(type, tensor.extents());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    packed.set(i, tensor.at(i));
    if (packed.at(i).as<int64_t>() != tensor.at(i).as<int64_t>()) {
      fail("input {} holds {}, which does not fit the data type {}", quote(port.name), tensor.at(i), type);
    }
  }
  tensor = std::move(packed);
}

/// Only floats are random. Other inputs get values that any model accepts: 1 for a mask or a flag, which hides nothing,
/// and otherwise 0, the one index that every axis has.
void make_up(const Port& port, const Bindings& sizes, std::mt19937& generator, Inputs& inputs) {
  const DataType type = port.descriptor.type;
  Tensor tensor(type, evaluate(port.descriptor.shape, sizes));
  const bool mask = type == DataType::kUint8 || port.name.find("mask") != std::string::npos;
  const bool random = is_float(type) && !mask;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    // The standard fixes the generator's numbers, but not those of its distributions.
    tensor.set(i, random ? static_cast<double>(generator()) * 0x1p-32 : static_cast<double>(mask));
  }
  inputs.tensors.push_back({port.name, std::move(tensor)});
  inputs.origins.push_back(random ? "random, from 0 to 1" : text("all {:d}", mask));
}

/// The run would refuse them too, but not say how to choose others.
void check_made_up_sizes(const Signature& signature, const Bindings& sizes) {
  try {
    for (const Requirement& requirement : signature.requirements) requirement.check(sizes);
  } catch (const Error& error) {
    fail("{}; the inputs are made up with {}", error.what(), describe_sizes(sizes));
  }
}

/// The value of a name such as "past + length" or "past + 1", which Hugging Face's exporter gives to a decoder's mask.
std::optional<int64_t> spelled_sum(const std::string& name, const std::map<std::string, int64_t>& sizes) {
  int64_t sum = 0;
  std::istringstream terms(name);
  for (std::string term; std::getline(terms >> std::ws, term, '+');) {
    term.erase(term.find_last_not_of(' ') + 1);
    int64_t value = 0;
    const char* end = term.data() + term.size();
    if (sizes.contains(term)) {
      value = sizes.at(term);
    } else if (std::from_chars(term.data(), end, value).ptr != end) {
      return std::nullopt;
    }
    sum = checked_add(sum, value);
  }
  return sum;
}

}  // namespace

Bindings parse_sizes(const std::vector<std::string>& dims) {
  Bindings sizes;
  for (const std::string& assignment : dims) {
    const size_t equals = assignment.rfind('=');
    const char* end = assignment.data() + assignment.size();
    int64_t size = -1;
    if (equals == std::string::npos || std::from_chars(assignment.data() + equals + 1, end, size).ptr != end ||
        size < 0) {
      fail("--dim takes NAME=SIZE with a size of 0 or more, not {}", quote(assignment));
    }
    const std::string name = assignment.substr(0, equals);
    if (std::ranges::count(sizes, name, &Bindings::value_type::first) > 0) fail("--dim gives {} twice", quote(name));
    sizes.emplace_back(name, size);
  }
  return sizes;
}

std::string describe_sizes(const Bindings& sizes) {
  std::vector<std::string> assignments;
  for (const auto& [name, size] : sizes) assignments.push_back(text("{}={}", escaped(name), size));
  return text("{} (--dim NAME=SIZE sets them)", join(assignments));
}

Bindings choose_sizes(const Signature& signature, std::span<const NamedTensor> given,
                      const std::vector<std::string>& dims) {
  std::map<std::string, int64_t> sizes;
  std::map<std::string, std::string> given_by;
  for (const Port& port : signature.inputs) {
    for (const Dim& dim : port.descriptor.shape) {
      if (dim.name()) sizes[*dim.name()] = 1;
    }
  }
  for (const auto& [name, tensor] : given) {
    const Shape& shape = signature.input(name).descriptor.shape;
    for (size_t axis = 0; axis < std::min(shape.size(), tensor.extents().size()); ++axis) {
      if (!shape[axis].name()) continue;
      sizes[*shape[axis].name()] = tensor.extents()[axis];
      given_by[*shape[axis].name()] = name;
    }
  }
  const Bindings asked = parse_sizes(dims);
  for (const auto& [name, size] : asked) {
    if (!sizes.contains(name)) {
      std::vector<std::string> known;
      for (const auto& entry : sizes) known.push_back(quote(entry.first));
      fail("the model has no dimension {}; it has {}", quote(name), known.empty() ? "fixed shapes" : join(known));
    }
    if (given_by.contains(name) && sizes[name] != size) {
      fail("--dim makes {} {}, but it is {} in input {}", quote(name), size, sizes[name], quote(given_by[name]));
    }
    sizes[name] = size;
  }
  for (auto& [name, size] : sizes) {
    const bool is_open = !given_by.contains(name) && std::ranges::count(asked, name, &Bindings::value_type::first) == 0;
    if (is_open && name.find('+') != std::string::npos) size = spelled_sum(name, sizes).value_or(size);
  }
  return {sizes.begin(), sizes.end()};
}

Inputs gather_inputs(const Signature& signature, const InputOptions& options) {
  if (options.image != ImageOptions() && std::ranges::none_of(options.files, is_image)) {
    fail("--resize, --mean and --std are for images, but no input is a PNG or JPEG file");
  }
  Inputs inputs;
  for (const std::string& assignment : options.files) {
    const Port* port = assigned_port(signature, assignment);
    const std::string file = assignment.substr(port != nullptr ? port->name.size() + 1 : 0);
    inputs.tensors = concatenated(std::move(inputs.tensors), read_inputs(signature, port, file, options.image));
    inputs.origins.resize(inputs.tensors.size(), escaped(file));
  }
  for (auto& [name, tensor] : inputs.tensors) pack_for(signature.input(name), tensor);
  const Bindings sizes = choose_sizes(signature, inputs.tensors, options.dims);

  std::vector<Port> missing = signature.inputs;
  for (const NamedTensor& given : inputs.tensors) {
    std::erase_if(missing, [&](const Port& port) { return port.name == given.name; });
  }
  if (!missing.empty() && !options.random) {
    fail("the model needs {}; pass --input NAME=FILE.npy for each, or --random-inputs", describe(missing));
  }
  if (inputs.tensors.empty()) check_made_up_sizes(signature, sizes);
  std::mt19937 generator;
  for (const Port& port : missing) make_up(port, sizes, generator, inputs);
  return inputs;
}

}  // namespace weft::cli
