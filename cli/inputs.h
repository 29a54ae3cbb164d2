#pragma once

#include <span>
#include <string>
#include <vector>

#include "api/model.h"
#include "image.h"

namespace weft::cli {

struct InputOptions {
  std::vector<std::string> files;  ///< Each is FILE or NAME=FILE.
  ImageOptions image;
  bool random = false;            ///< Whether to make up the inputs that have no file.
  std::vector<std::string> dims;  ///< Each is NAME=SIZE.
};

struct Inputs {
  std::vector<NamedTensor> tensors;
  std::vector<std::string> origins;  ///< For people: where each tensor came from.
};

/// Reads or makes up a tensor for each input. Model::run checks their types and shapes.
Inputs gather_inputs(const Signature& signature, const InputOptions& options);

/// From NAME=SIZE.
Bindings parse_sizes(const std::vector<std::string>& dims);
std::string describe_sizes(const Bindings& sizes);
/// A value for each named size of the inputs: from `dims` or the `given` tensors, which must agree. Any other
/// is 1, or the sum that its name spells.
Bindings choose_sizes(const Signature& signature, std::span<const NamedTensor> given,
                      const std::vector<std::string>& dims);

}  // namespace weft::cli
