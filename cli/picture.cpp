#include "picture.h"

#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_STDIO
#define STBI_FAILURE_USERMSG
#include <stb_image.h>
#include <stb_image_resize.h>

#include <climits>
#include <memory>
#include <new>
#include <string_view>

#include "core/error.h"
#include "formats/text_file.h"

namespace weft::cli {
namespace {

using namespace std::string_view_literals;

void check_pixels(int64_t width, int64_t height) {
  if (width > kMaxPixels || height > kMaxPixels || width * height > kMaxPixels) {
    fail("{}x{} is more than the {} pixels that an image may have", width, height, kMaxPixels);
  }
}

/// Zero past the end.
uint32_t number_at(std::string_view bytes, size_t offset, size_t width, bool big_endian = true) {
  uint32_t number = 0;
  for (size_t i = 0; i < width && offset + width <= bytes.size(); ++i) {
    number = number << 8 | static_cast<uint8_t>(bytes[offset + (big_endian ? i : width - 1 - i)]);
  }
  return number;
}

/// From 1 to 8, as Exif numbers them. Phones store the sensor's rows, and say here which way is up.
uint32_t orientation(std::string_view jpeg) {
  constexpr uint32_t kExifSegment = 0xFFE1, kStartOfScan = 0xFFDA, kOrientationTag = 0x0112;
  constexpr size_t kEntryBytes = 12;
  for (size_t at = 2; at + 4 < jpeg.size() && jpeg[at] == '\xFF' && number_at(jpeg, at, 2) != kStartOfScan;
       at += 2 + number_at(jpeg, at + 2, 2)) {
    if (number_at(jpeg, at, 2) != kExifSegment || !jpeg.substr(at + 4).starts_with("Exif\0\0"sv)) continue;
    const std::string_view tiff = jpeg.substr(at + 10, number_at(jpeg, at + 2, 2));
    const auto field = [&](size_t offset, size_t width) {
      return number_at(tiff, offset, width, tiff.starts_with("MM"));
    };
    const size_t directory = field(4, 4);
    for (size_t i = 0; i < field(directory, 2); ++i) {
      const size_t entry = directory + 2 + i * kEntryBytes;
      if (field(entry, 2) == kOrientationTag) return field(entry + 8, 2);
    }
  }
  return 1;
}

Picture upright(Picture stored, uint32_t turn) {
  if (turn < 2 || turn > 8) return stored;
  const bool transposed = turn >= 5;
  const bool mirrors_x = turn == 2 || turn == 3 || turn == 7 || turn == 8;
  const bool mirrors_y = turn == 3 || turn == 4 || turn == 6 || turn == 7;
  Picture picture = {
      transposed ? stored.height : stored.width, transposed ? stored.width : stored.height, stored.channels, {}};
  for (int y = 0; y < picture.height; ++y) {
    for (int x = 0; x < picture.width; ++x) {
      const auto [u, v] = transposed ? std::pair(y, x) : std::pair(x, y);
      for (int channel = 0; channel < stored.channels; ++channel) {
        picture.pixels.push_back(
            stored.at(mirrors_x ? stored.width - 1 - u : u, mirrors_y ? stored.height - 1 - v : v, channel));
      }
    }
  }
  return picture;
}

}  // namespace

Picture Picture::decode(std::span<const std::byte> file, int channels) {
  const auto* data = reinterpret_cast<const stbi_uc*>(file.data());
  const auto size = static_cast<int>(std::min<size_t>(file.size(), INT_MAX));
  Picture picture = {0, 0, channels, {}};
  if (stbi_info_from_memory(data, size, &picture.width, &picture.height, nullptr) != 0) {
    check_pixels(picture.width, picture.height);
  }
  const std::unique_ptr<stbi_us, void (*)(void*)> pixels(
      stbi_load_16_from_memory(data, size, &picture.width, &picture.height, nullptr, channels), stbi_image_free);
  if (!pixels) {
    const char* reason = stbi_failure_reason();
    fail(ErrorCode::kInvalidFile, "cannot read the file as PNG or JPEG: {}",
         reason != nullptr ? reason : "it is damaged");
  }
  picture.pixels.assign(pixels.get(), pixels.get() + int64_t{picture.width} * picture.height * channels);
  return upright(std::move(picture), orientation(as_text(file)));
}

Picture Picture::resized(int64_t new_width, int64_t new_height) const {
  if (new_width == width && new_height == height) return *this;
  check_pixels(new_width, new_height);
  Picture result = {static_cast<int>(new_width), static_cast<int>(new_height), channels,
                    std::vector<uint16_t>(new_width * new_height * channels)};
  if (stbir_resize_uint16_generic(pixels.data(), width, height, 0, result.pixels.data(), result.width, result.height, 0,
                                  channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP, STBIR_FILTER_TRIANGLE,
                                  STBIR_COLORSPACE_LINEAR, nullptr) == 0) {
    throw std::bad_alloc();
  }
  return result;
}

}  // namespace weft::cli
