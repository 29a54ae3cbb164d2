// Convolution and pooling. One spatial axis is handled as an image that is one row high.
#include <algorithm>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"

namespace weft::onnx {
namespace {

/// Each list has an item for the height and one for the width.
struct Window {
  Shape size, strides, dilations;
  Shape before, after;   ///< Padding.
  bool is_same = false;  ///< The padding was derived to give ceil(input / stride) outputs.

  [[nodiscard]] Dim reach(int axis) const { return (size[axis] - 1) * dilations[axis] + 1; }
  [[nodiscard]] Options options() const {
    return {
        {"padding", Shape{before[0], after[0], before[1], after[1]}}, {"strides", strides}, {"dilations", dilations}};
  }
};

int spatial_rank(const Value& x) {
  check_rank(x, {.min = 3}, "the input");
  if (x.rank() > 4) fail(ErrorCode::kNotSupported, "{} spatial axes are not supported; 1 and 2 are", x.rank() - 2);
  return x.rank() - 2;
}

Shape with_height(Shape items, const Dim& height) {
  if (items.size() == 1) items.insert(items.begin(), height);
  return items;
}

Value to_image(Node& n, const Value& x) {
  return x.rank() == 3 ? n.reshape(x, {x.shape[0], x.shape[1], 1, x.shape[2]}) : x;
}

Value from_image(Node& n, const Value& y) {
  return n.input(0).rank() == 3 ? n.reshape(y, pick(y.shape, {0, 1, 3})) : y;
}

Shape list_attribute(Node& n, std::string_view name, size_t length, int64_t least) {
  const Extents items = n.attribute<Extents>(name).value_or(Extents(length, least));
  if (items.size() != length || std::ranges::min(items) < least) {
    fail("{} is {}, but must be {} numbers of at least {}", name, items, length, least);
  }
  return to_shape(items);
}

Window read_window(Node& n, const Value& image, const Shape& size) {
  const int rank = spatial_rank(n.input(0));
  const Shape pads = list_attribute(n, "pads", size_t{2} * rank, 0);
  Window window = {.size = with_height(size, 1),
                   .strides = with_height(list_attribute(n, "strides", rank, 1), 1),
                   .dilations = with_height(list_attribute(n, "dilations", rank, 1), 1),
                   .before = with_height(pick(pads, axis_range(0, rank)), 0),
                   .after = with_height(pick(pads, axis_range(rank, 2 * rank)), 0)};

  const std::string_view mode = n.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (mode == "NOTSET") return window;
  window.is_same = mode != "VALID";
  for (const int axis : {0, 1}) {
    const Dim& input = image.shape[2 + axis];
    const Dim last_start = (ceil_div(input, window.strides[axis]) - 1) * window.strides[axis];
    const Dim total = window.is_same ? max(last_start + window.reach(axis) - input, 0) : 0;
    window.before[axis] = mode == "SAME_LOWER" ? ceil_div(total, 2) : floor_div(total, 2);
    window.after[axis] = total - window.before[axis];
  }
  return window;
}

Value conv(Node& n) { return convolve(n, n.input(0), n.input(1), n.optional_input(2)); }

Value pool(Node& n, std::string_view op, bool counts_padding) {
  const int rank = spatial_rank(n.input(0));
  Value image = to_image(n, n.input(0));
  n.required<Extents>("kernel_shape");
  const Window declared = read_window(n, image, list_attribute(n, "kernel_shape", rank, 1));

  Window window = declared;
  if (n.flag("ceil_mode") && !window.is_same) {
    // Rounding up is stride - 1 more padding, except that ONNX drops a window that would start past the input.
    for (const int axis : {0, 1}) {
      window.after[axis] = min(window.after[axis] + window.strides[axis], window.reach(axis)) - 1;
    }
  }
  if (counts_padding && concatenated(declared.before, declared.after) != Shape(4, 0)) {
    // WebNN's average leaves padding out, so the declared part, which counts, becomes data.
    image = n.call("pad", {image},
                   {{"beginningPadding", concatenated({0, 0}, declared.before)},
                    {"endingPadding", concatenated({0, 0}, declared.after)}});
    window.before = {0, 0};
    for (const int axis : {0, 1}) window.after[axis] = max(window.after[axis] - declared.after[axis], 0);
  }
  Options options = window.options();
  options.emplace_back("windowDimensions", window.size);
  return from_image(n, n.call(op, {image}, options));
}

Value average_pool(Node& n) { return pool(n, "averagePool2d", n.flag("count_include_pad")); }

Value lp_pool(Node& n) {
  n.expect("p", 2);
  return pool(n, "l2Pool2d", false);
}

Value max_pool(Node& n) {
  n.ignore("storage_order");  // of the indices
  return pool(n, "maxPool2d", false);
}

}  // namespace

Value convolve(Node& n, const Value& x, const Value& filter, const std::optional<Value>& bias) {
  const int rank = spatial_rank(x) + 2;
  check_rank(filter, {rank, rank}, "the filter");
  const Shape size = pick(filter.shape, axis_range(2, rank));
  n.ignore("kernel_shape");  // it repeats the filter's shape
  const Value image = to_image(n, x);
  Options options = read_window(n, image, size).options();
  options.emplace_back("groups", n.integer("group", 1));
  return from_image(n, n.call("conv2d", {image, to_image(n, filter), bias}, options));
}

Converters window_converters() {
  return {{"AveragePool", average_pool}, {"Conv", conv}, {"LpPool", lp_pool}, {"MaxPool", max_pool}};
}

}  // namespace weft::onnx
