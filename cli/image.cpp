#include "image.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string_view>

#include "core/error.h"
#include "core/system.h"
#include "formats/model_folder.h"
#include "picture.h"

namespace weft::cli {
namespace {

/// How an input holds an image, in its last three axes.
struct Layout {
  bool channels_first;
  int channels;
  std::optional<int64_t> width, height;
};

Layout find_layout(const Descriptor& input) {
  const auto is_channels = [](const Dim& dim) { return dim == 1 || dim == 3 || dim == 4; };
  if (input.rank() >= 3 && (is_float(input.type) || input.type == DataType::kUint8)) {
    const std::span axes = std::span(input.shape).last(3);
    if (!is_channels(axes[0]) && is_channels(axes[2])) {
      return {false, static_cast<int>(*axes[2].constant()), axes[1].constant(), axes[0].constant()};
    }
    // Without a batch, [1, height, width] is one grey image. Some exporters leave even the channels open.
    if (is_channels(axes[0]) || !axes[0].constant()) {
      const int open = input.rank() == 3 ? 1 : 3;
      return {true, static_cast<int>(axes[0].constant().value_or(open)), axes[2].constant(), axes[1].constant()};
    }
  }
  fail("an image needs an input of floats or uint8, with 1, 3 or 4 channels before or after its height and width");
}

Picture resize(const Picture& picture, std::string_view request, const Layout& layout) {
  if (request.empty())
    return picture.resized(layout.width.value_or(picture.width), layout.height.value_or(picture.height));
  const auto side = [&](std::string_view digits) {
    int value = 0;
    const char* end = digits.data() + digits.size();
    if (std::from_chars(digits.data(), end, value).ptr != end || value < 1) {
      fail("--resize takes WIDTHxHEIGHT or the length of the shorter side, not {}", quote(request));
    }
    return int64_t{value};
  };
  if (const size_t x = request.find('x'); x != std::string_view::npos) {
    return picture.resized(side(request.substr(0, x)), side(request.substr(x + 1)));
  }
  const int shorter = std::min(picture.width, picture.height);
  return picture.resized(picture.width * side(request) / shorter, picture.height * side(request) / shorter);
}

double for_channel(const std::vector<double>& values, int channel, int channels, std::string_view option) {
  if (values.size() != 1 && std::ssize(values) != channels) {
    fail("{} has {} numbers, but the model takes {} channel{}", option, values.size(), channels,
         channels == 1 ? "" : "s");
  }
  return values[values.size() == 1 ? 0 : channel];
}

Tensor to_tensor(const Picture& picture, const Descriptor& input, const Layout& layout, const ImageOptions& options) {
  const int64_t width = layout.width.value_or(picture.width);
  const int64_t height = layout.height.value_or(picture.height);
  if (picture.width < width || picture.height < height) {
    fail("--resize gives {}x{}, but the model takes {}x{}", picture.width, picture.height, width, height);
  }
  const Extents image =
      layout.channels_first ? Extents{layout.channels, height, width} : Extents{height, width, layout.channels};
  Tensor tensor(input.type, concatenated(Extents(input.rank() - 3, 1), image));
  const int64_t left = (picture.width - width) / 2;
  const int64_t top = (picture.height - height) / 2;
  for (int channel = 0; channel < layout.channels; ++channel) {
    const double mean = for_channel(options.mean, channel, layout.channels, "--mean");
    const double deviation = for_channel(options.deviation, channel, layout.channels, "--std");
    if (!std::isfinite(mean / deviation)) fail("--mean and --std must be finite, and --std not 0");
    if (!is_float(input.type) && (mean != 0 || deviation != 1)) fail("--mean and --std need an input of floats");
    for (int64_t pixel = 0; pixel < width * height; ++pixel) {
      const double level = picture.at(left + pixel % width, top + pixel / width, channel) / double{UINT16_MAX};
      tensor.set(layout.channels_first ? channel * width * height + pixel : pixel * layout.channels + channel,
                 is_float(input.type) ? (level - mean) / deviation : std::round(level * UINT8_MAX));
    }
  }
  return tensor;
}

}  // namespace

bool is_image(const std::filesystem::path& path) {
  const std::string extension = extension_of(path);
  return extension == ".png" || extension == ".jpg" || extension == ".jpeg";
}

Tensor read_image(const std::filesystem::path& path, const Descriptor& input, const ImageOptions& options) {
  return within(path.string(), [&] {
    const Layout layout = find_layout(input);
    const Picture picture = Picture::decode(MappedFile(path).bytes(), layout.channels);
    return to_tensor(resize(picture, options.resize, layout), input, layout, options);
  });
}

}  // namespace weft::cli
