// Hugging Face's format for named tensors: a JSON header, then their data.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/shape.h"

namespace weft::safetensors {

struct Entry {
  std::string name;
  std::string dtype;  ///< As in "F32". Any is carried along, also those that WebNN lacks.
  Extents shape;
  std::span<const std::byte> bytes;
};

struct Archive {
  std::vector<Entry> entries;
  std::map<std::string, std::string> metadata;
};

/// Not for packed types.
std::string dtype_of(DataType type);

/// The entries point into `bytes`. Errors start with `name`.
Archive parse(const std::string& name, std::span<const std::byte> bytes);

/// The parts of a file, which point into the entries' bytes and into `header`, which this fills.
std::vector<std::span<const std::byte>> encode(const Archive& archive, std::string& header);

}  // namespace weft::safetensors
