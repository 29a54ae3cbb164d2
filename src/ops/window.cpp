#include "ops/window.h"

#include <array>

namespace weft {
namespace {

Dim padded_size(const Call& call, const Shape& image, size_t axis) {
  const Shape& padding = call.sizes("padding");
  return padding[2 * axis] + image[axis] + padding[2 * axis + 1];
}

/// The smallest padded size in which the window has a place. Rounding up lets it hang over by less than a stride.
Dim least_size(const Call& call, const Shape& window, size_t axis, Rounding rounding) {
  const Dim dilated = (window[axis] - 1) * call.sizes("dilations")[axis] + 1;
  return rounding == Rounding::kFloor ? dilated : dilated - (call.sizes("strides")[axis] - 1);
}

}  // namespace

Axes relayout(std::string_view from, std::string_view to) {
  Axes permutation;
  for (const char letter : to) permutation.push_back(static_cast<int>(from.find(letter)));
  return permutation;
}

Axes input_order(const Call& call) { return relayout(call.choice("inputLayout"), kChannelsLast); }

Axes filter_order(const Call& call) { return relayout(call.choice("filterLayout"), kFilterLayout); }

OptionSpec padding_option() { return option("padding", OptionKind::kSizes, Shape(4, 0)); }

OptionSpec strides_option() { return option("strides", OptionKind::kIntegers, Shape(2, 1)); }

OptionSpec dilations_option() { return option("dilations", OptionKind::kIntegers, Shape(2, 1)); }

Shape slide_window(Check& check, const Shape& image, const Shape& window, Rounding rounding) {
  constexpr std::array kNames = {"height", "width"};
  check.list("padding", 0, 4);
  check.list("strides", 1, 2);
  check.list("dilations", 1, 2);
  for (size_t axis = 0; axis < 2; ++axis) {
    check.require(window[axis], Relation::kAtLeast, 1, "the window's {}", kNames[axis]);
    check.require(padded_size(check, image, axis), Relation::kAtLeast, least_size(check, window, axis, rounding),
                  "for a window of {} with dilations {}, the input's padded {}", window, check.sizes("dilations"),
                  kNames[axis]);
  }
  return window_places(check, image, window, rounding);
}

Shape window_places(const Call& call, const Shape& image, const Shape& window, Rounding rounding) {
  Shape places;
  for (size_t axis = 0; axis < 2; ++axis) {
    const Dim room = padded_size(call, image, axis) - least_size(call, window, axis, rounding);
    places.push_back(floor_div(room, call.sizes("strides")[axis]) + 1);
  }
  return places;
}

prim::Window make_window(const Call& call, const Shape& window) {
  const auto pair = [](const Shape& sizes) { return std::array{sizes[0].evaluate({}), sizes[1].evaluate({})}; };
  const Shape& padding = call.sizes("padding");
  return {pair(window), pair(call.sizes("strides")), pair(call.sizes("dilations")), {padding[0], padding[2]}};
}

}  // namespace weft
