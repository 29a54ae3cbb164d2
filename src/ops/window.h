// What convolution and pooling share: layouts, and a window that slides over height and width.
#pragma once

#include <cstdint>
#include <string_view>

#include "ops/table.h"

namespace weft {

/// The layouts that the primitives work in.
inline constexpr std::string_view kChannelsLast = "nhwc";
inline constexpr std::string_view kFilterLayout = "hwio";

/// The permutation that turns the layout `from`, such as "nchw", into the layout `to`.
Axes relayout(std::string_view from, std::string_view to);
/// The permutations that take a convolution's operands to the layouts above.
Axes input_order(const Call& call);
Axes filter_order(const Call& call);

OptionSpec padding_option();
OptionSpec strides_option();
OptionSpec dilations_option();

enum class Rounding : uint8_t { kFloor, kCeil };

/// Checks the three options above, and that the window has a place in the padded image. `image`, `window` and the
/// result, which counts the places, are each a height and a width.
Shape slide_window(Check& check, const Shape& image, const Shape& window, Rounding rounding);
/// The same count, without the checks.
Shape window_places(const Call& call, const Shape& image, const Shape& window, Rounding rounding);

/// From the three options above, and a fixed height and width.
prim::Window make_window(const Call& call, const Shape& window);

}  // namespace weft
