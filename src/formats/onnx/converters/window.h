// What convolution and pooling share: a window over any number of spatial axes, and the way from those to WebNN's two.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "formats/onnx/converters/formula.h"
#include "formats/onnx/node.h"

namespace weft::onnx {

/// The most calls that one axis of a window is spelled out in.
inline constexpr int64_t kMaxUnrolled = 1024;

/// How a window slides along one spatial axis.
struct Slide {
  Dim size = 1, stride = 1, dilation = 1;
  Dim before = 0, after = 0;  ///< Padding.

  [[nodiscard]] Dim reach() const { return (size - 1) * dilation + 1; }
  [[nodiscard]] Dim padded(const Dim& input) const { return before + input + after; }
  /// How many places the window has.
  [[nodiscard]] Dim places(const Dim& input) const { return floor_div(padded(input) - reach(), stride) + 1; }
  /// The padded size of an input in which it has just so many.
  [[nodiscard]] Dim span(const Dim& count) const { return (count - 1) * stride + reach(); }
  /// Where each tap lies in the input: [size, count].
  [[nodiscard]] Formula positions(Emitter& emitter, const Dim& count) const;
};

using Window = std::vector<Slide>;

/// The sizes after the batch and the channels, of which there must be some.
Shape spatial_shape(const Value& x, std::string_view name = "the input");
/// An attribute with `length` items of at least `least`, which is also their default.
Shape list_attribute(Node& n, std::string_view name, size_t length, int64_t least);
/// From the attributes strides, dilations and pads.
Window read_window(Node& n, const Shape& size);

enum class AutoPad : uint8_t { kNotSet, kValid, kSameUpper, kSameLower };
AutoPad read_auto_pad(Node& n);
inline bool is_same(AutoPad mode) { return mode == AutoPad::kSameUpper || mode == AutoPad::kSameLower; }
/// Also applies auto_pad, for a window that slides over `input`.
Window read_window(Node& n, const Shape& size, const Shape& input);

/// How many places the window has on each axis. Requires at least one.
Shape count_places(Node& n, const Window& window, const Shape& input);
/// For each axis, where each of the window's taps lies at each of its places: [taps, places].
std::vector<Formula> tap_coordinates(Node& n, const Window& window, const Shape& places);

// One spatial axis is handled as an image that is one row high.

Window to_image(Window window);
Formula to_image(const Formula& x);
Formula from_image(const Formula& y, int rank);
/// The padding, strides and dilations of a window with two axes.
Options image_options(const Window& window);

// With more than two, the planes along the first become items of the batch.

Formula to_planes(const Formula& x);
Formula from_planes(const Formula& y, const Dim& batch, const Dim& depth);

}  // namespace weft::onnx
