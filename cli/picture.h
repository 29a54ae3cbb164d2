#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace weft::cli {

/// The most that a picture may have, before or after resizing.
inline constexpr int64_t kMaxPixels = int64_t{1} << 28;

/// Its levels have 16 bits, as a PNG file's may.
struct Picture {
  /// From PNG or JPEG, as grey, RGB or RGBA, and turned as a camera's Exif data says.
  static Picture decode(std::span<const std::byte> file, int channels);
  /// Bilinear, and averaging when it shrinks, as Pillow does.
  [[nodiscard]] Picture resized(int64_t new_width, int64_t new_height) const;

  [[nodiscard]] uint16_t at(int64_t x, int64_t y, int channel) const {
    return pixels[(y * width + x) * channels + channel];
  }

  int width, height, channels;
  std::vector<uint16_t> pixels;
};

}  // namespace weft::cli
