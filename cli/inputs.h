#pragma once

#include <string>
#include <vector>

#include "api/model.h"

namespace weft::cli {

struct InputOptions {
  std::vector<std::string> files;  ///< Each is NAME=FILE.
  bool random = false;             ///< Whether to make up the inputs that have no file.
  std::vector<std::string> dims;   ///< Each is NAME=SIZE.
};

struct Inputs {
  std::vector<NamedTensor> tensors;
  std::vector<std::string> origins;  ///< For people: where each tensor came from.
};

/// Reads or makes up a tensor for each input. Model::run checks their types and shapes.
Inputs gather_inputs(const Signature& signature, const InputOptions& options);

}  // namespace weft::cli
