// NumPy's file format for one array, as numpy.lib.format documents it. Errors start with the path.
#pragma once

#include <filesystem>
#include <string_view>

#include "core/tensor.h"

namespace weft::npy {

/// Reads versions 1 to 3, in either byte order and either axis order. bool becomes uint8.
Tensor read(const std::filesystem::path& path);
/// The same, from a file's contents.
Tensor decode(std::string_view bytes);

/// `as_bool` is for a uint8 tensor that holds 0 or 1.
void write(const std::filesystem::path& path, const Tensor& tensor, bool as_bool = false);

}  // namespace weft::npy
