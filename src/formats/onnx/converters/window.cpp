#include "formats/onnx/converters/window.h"

#include <algorithm>

namespace weft::onnx {

Formula Slide::positions(Emitter& emitter, const Dim& count) const {
  return (Formula::iota(emitter, size) * dilation - before).followed_by(1) + Formula::iota(emitter, count) * stride;
}

Shape spatial_shape(const Value& x, std::string_view name) {
  check_rank(x, {.min = 3}, name);
  return {x.shape.begin() + 2, x.shape.end()};
}

Shape list_attribute(Node& n, std::string_view name, size_t length, int64_t least) {
  const Extents items = n.attribute<Extents>(name).value_or(Extents(length, least));
  if (items.size() != length || std::ranges::any_of(items, [&](int64_t item) { return item < least; })) {
    fail("{} is {}, but must be {} numbers of at least {}", name, items, length, least);
  }
  return to_shape(items);
}

Window read_window(Node& n, const Shape& size) {
  const size_t rank = size.size();
  const Shape strides = list_attribute(n, "strides", rank, 1);
  const Shape dilations = list_attribute(n, "dilations", rank, 1);
  const Shape pads = list_attribute(n, "pads", 2 * rank, 0);
  Window window;
  for (size_t axis = 0; axis < rank; ++axis) {
    n.require(size[axis], Relation::kAtLeast, 1, "the window's size");
    window.push_back({size[axis], strides[axis], dilations[axis], pads[axis], pads[rank + axis]});
  }
  return window;
}

AutoPad read_auto_pad(Node& n) {
  const std::string_view mode = n.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (mode == "NOTSET") return AutoPad::kNotSet;
  if (mode == "VALID") return AutoPad::kValid;
  return mode == "SAME_UPPER" ? AutoPad::kSameUpper : AutoPad::kSameLower;
}

Window read_window(Node& n, const Shape& size, const Shape& input) {
  Window window = read_window(n, size);
  const AutoPad mode = read_auto_pad(n);
  if (mode == AutoPad::kNotSet) return window;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    Slide& slide = window[axis];
    const Dim total = is_same(mode) ? max(slide.span(ceil_div(input[axis], slide.stride)) - input[axis], 0) : 0;
    slide.before = mode == AutoPad::kSameLower ? ceil_div(total, 2) : floor_div(total, 2);
    slide.after = total - slide.before;
  }
  return window;
}

Shape count_places(Node& n, const Window& window, const Shape& input) {
  Shape places;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    n.require(window[axis].padded(input[axis]), Relation::kAtLeast, window[axis].reach(),
              text("to hold the window, the padded size of axis {}", axis + 2));
    places.push_back(window[axis].places(input[axis]));
  }
  return places;
}

std::vector<Formula> tap_coordinates(Node& n, const Window& window, const Shape& places) {
  const int rank = static_cast<int>(window.size());
  Shape taps;
  for (const Slide& slide : window) taps.push_back(slide.size);
  std::vector<Formula> coordinates;
  for (int axis = 0; axis < rank; ++axis) {
    const auto around = [&](const Shape& sizes) {
      return Shape{count_between(sizes, 0, axis), sizes[axis], count_between(sizes, axis + 1, rank)};
    };
    coordinates.push_back(window[axis]
                              .positions(n, places[axis])
                              .reshaped({1, taps[axis], 1, 1, places[axis], 1})
                              .expanded(concatenated(around(taps), around(places)))
                              .reshaped({element_count(taps), element_count(places)}));
  }
  return coordinates;
}

Window to_image(Window window) {
  if (window.size() == 1) window.insert(window.begin(), Slide{});
  return window;
}

Formula to_image(const Formula& x) { return x.rank() == 3 ? x.reshaped({x.shape[0], x.shape[1], 1, x.shape[2]}) : x; }

Formula from_image(const Formula& y, int rank) { return rank == 3 ? y.reshaped(pick(y.shape, {0, 1, 3})) : y; }

Options image_options(const Window& window) {
  const Slide& down = window[0];
  const Slide& across = window[1];
  return {{"padding", Shape{down.before, down.after, across.before, across.after}},
          {"strides", Shape{down.stride, across.stride}},
          {"dilations", Shape{down.dilation, across.dilation}}};
}

Formula to_planes(const Formula& x) {
  return x.moved(2, 1).reshaped(
      concatenated({x.shape[0] * x.shape[2], x.shape[1]}, pick(x.shape, axis_range(3, x.rank()))));
}

Formula from_planes(const Formula& y, const Dim& batch, const Dim& depth) {
  return y.reshaped(concatenated({batch, depth}, pick(y.shape, axis_range(1, y.rank())))).moved(1, 2);
}

}  // namespace weft::onnx
