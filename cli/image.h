#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/tensor.h"

namespace weft::cli {

struct ImageOptions {
  std::string resize;  ///< WIDTHxHEIGHT, or the length of the shorter side. Empty for the model's size.
  /// For pixels from 0 to 1: one number, or one for each channel.
  std::vector<double> mean = {0}, deviation = {1};

  bool operator==(const ImageOptions&) const = default;
};

/// By its extension.
bool is_image(const std::filesystem::path& path);

/// Reads a PNG or JPEG file as a tensor that fits `input`, channels first or last. Errors start with the path.
Tensor read_image(const std::filesystem::path& path, const Descriptor& input, const ImageOptions& options);

}  // namespace weft::cli
