// Convolutions. One of a volume is a sum, over the filter's depth, of convolutions of planes.
#include <algorithm>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/converters/window.h"

namespace weft::onnx {
namespace {

Shape filter_size(Node& n, const Value& x, const Value& filter) {
  spatial_shape(x);
  check_rank(filter, {x.rank(), x.rank()}, "the filter");
  n.ignore("kernel_shape");  // it repeats the filter's shape
  return spatial_shape(filter);
}

/// WebNN needs a fixed number of channels. Where the input's is named, the filter says what it has to be.
Formula with_channels(Node& n, const Value& x, const Dim& channels) {
  if (x.shape[1].constant()) return {n, x};
  n.require(x.shape[1], Relation::kEquals, channels, "the input's channel count");
  Shape shape = x.shape;
  shape[1] = channels;
  return {n, n.reshape(x, shape)};
}

int64_t unrolled(const Dim& count, std::string_view name) {
  if (const int64_t fixed = count.constant().value_or(kMaxUnrolled + 1); fixed <= kMaxUnrolled) return fixed;
  fail(ErrorCode::kNotSupported, "a {} of {} along the depth is not supported; it must be fixed, and at most {}", name,
       count, kMaxUnrolled);
}

/// Partial sums are kept in float32.
Formula summable(const Formula& x) { return x.type == DataType::kFloat16 ? x.as_float() : x; }

Formula with_bias(Node& n, const Formula& y, const std::optional<Value>& bias) {
  if (!bias) return y;
  return y + Formula(n, *bias).reshaped({y.shape[1]}).followed_by(y.rank() - 2);
}

Formula slide_filter(Node& n, const Formula& x, const Formula& filter, const std::optional<Value>& bias,
                     const Window& window, int64_t groups) {
  if (window.size() <= 2) {
    const Options options = concatenated(image_options(to_image(window)), {{"groups", groups}});
    return from_image({n, n.call("conv2d", {to_image(x), to_image(filter), bias}, options)}, x.rank());
  }
  const Slide& depth = window[0];
  const Dim places = count_places(n, window, spatial_shape(x))[0];
  const Formula padded = summable(x).framed_along(2, depth.before, depth.padded(x.shape[2]));
  const auto term = [&](int64_t tap, const std::optional<Value>& offset) {
    return slide_filter(n, to_planes(padded.sliced(2, depth.dilation * tap, places, depth.stride)),
                        summable(filter).item(2, tap), offset, {window.begin() + 1, window.end()}, groups);
  };
  const int64_t taps = unrolled(depth.size, "filter size");
  Formula sum = term(0, bias ? std::optional<Value>(summable({n, *bias})) : std::nullopt);
  for (int64_t tap = 1; tap < taps; ++tap) sum = sum + term(tap, std::nullopt);
  return from_planes(sum, x.shape[0], places).as(x.type);
}

Value conv(Node& n) { return convolve(n, n.input(0), n.input(1), n.optional_input(2)); }

// The window of a transposed convolution slides over the result. Its padding is what is cut off, and where that is
// negative, zeros are added.

Formula spread_filter(Node& n, const Formula& x, const Formula& filter, const std::optional<Value>& bias,
                      const Window& window, int64_t groups);

/// Applies the padding of `window` to a result that was computed with that of `applied`.
Formula cut(const Formula& y, const Window& window, const Window& applied) {
  Shape offsets(2, 0);
  Shape shape = y.shape;
  for (size_t axis = 0; axis < window.size(); ++axis) {
    offsets.push_back(applied[axis].before - window[axis].before);
    shape[axis + 2] = shape[axis + 2] + applied[axis].padded(0) - window[axis].padded(0);
  }
  return y.framed(offsets, shape);
}

Formula spread_over_image(Node& n, const Formula& x, const Formula& filter, const std::optional<Value>& bias,
                          const Window& window, int64_t groups) {
  // WebNN takes fixed padding, and adds less than a stride at the end.
  Window padding = window;
  Shape extra;
  bool fits = true;
  for (Slide& slide : padding) {
    extra.push_back(max(-slide.after, 0));
    fits =
        fits && slide.before.constant() && slide.after.constant() && provably_at_most(extra.back(), slide.stride - 1);
    slide.after = max(slide.after, 0);
  }
  if (fits) {
    const Options options = concatenated(image_options(padding), {{"outputPadding", extra}, {"groups", groups}});
    return {n, n.call("convTranspose2d", {x, filter, bias}, options)};
  }
  for (Slide& slide : padding) slide.before = slide.after = 0;
  return with_bias(n, cut(spread_over_image(n, x, filter, std::nullopt, padding, groups), window, padding), bias);
}

/// Each plane of the filter adds to the planes of the result at one place within the stride.
Formula spread_over_volume(Node& n, const Formula& x, const Formula& filter, const Window& window, int64_t groups) {
  const Slide& depth = window[0];
  const int64_t stride = unrolled(depth.stride, "stride");
  const int64_t taps = unrolled(depth.size, "filter size");
  const Dim periods = x.shape[2] + floor_div(depth.reach() - 1, stride);
  const Formula planes = to_planes(x);
  Arguments phases(stride);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t offset = (depth.dilation * tap).evaluate({});
    const Formula spread =
        spread_filter(n, planes, filter.item(2, tap), std::nullopt, {window.begin() + 1, window.end()}, groups);
    const Formula term = from_planes(spread, x.shape[0], x.shape[2]).framed_along(2, offset / stride, periods);
    std::optional<Value>& phase = phases[offset % stride];
    phase = phase ? term + *phase : term;
  }
  Shape shape = phases[0].value().shape;
  Shape split = shape;
  split.insert(split.begin() + 3, 1);
  for (std::optional<Value>& phase : phases) phase = phase ? n.reshape(*phase, split) : n.expand(x.like(0), split);
  shape[2] = periods * stride;
  const Formula whole = Formula(n, n.call("concat", phases, {{"axis", 3}})).reshaped(shape);
  return whole.framed_along(2, -depth.before, depth.span(x.shape[2]) - depth.padded(0));
}

Formula spread_filter(Node& n, const Formula& x, const Formula& filter, const std::optional<Value>& bias,
                      const Window& window, int64_t groups) {
  if (window.size() > 2)
    return with_bias(n, spread_over_volume(n, summable(x), summable(filter), window, groups), bias).as(x.type);
  return from_image(spread_over_image(n, to_image(x), to_image(filter), bias, to_image(window), groups), x.rank());
}

Value conv_transpose(Node& n) {
  const Value& x = n.input(0);
  Window window = read_window(n, filter_size(n, x, n.input(1)));
  const AutoPad mode = read_auto_pad(n);
  const Shape extra = list_attribute(n, "output_padding", window.size(), 0);
  std::optional<Extents> wanted = n.attribute<Extents>("output_shape");
  // Some exporters include the batch and the channels.
  if (wanted && std::ssize(*wanted) == x.rank()) wanted->erase(wanted->begin(), wanted->begin() + 2);
  if (wanted && (wanted->size() != window.size() || std::ranges::min(*wanted) < 1)) {
    fail("output_shape is {}, but must be {} numbers of at least 1", *wanted, window.size());
  }
  for (size_t axis = 0; axis < window.size(); ++axis) {
    Slide& slide = window[axis];
    const Dim& input = x.shape[axis + 2];
    if (wanted || is_same(mode)) {
      const Dim total = slide.span(input) + extra[axis] - (wanted ? Dim((*wanted)[axis]) : input * slide.stride);
      slide.before = floor_div(max(total, 0) + (mode == AutoPad::kSameUpper ? 0 : 1), 2);
      slide.after = total - slide.before;
    } else if (mode == AutoPad::kValid) {
      slide.before = slide.after = 0;
    }
    slide.after = slide.after - extra[axis];
  }
  return spread_filter(n, with_channels(n, x, n.input(1).shape[0]), {n, n.input(1)}, n.optional_input(2), window,
                       n.integer("group", 1));
}

Values causal_conv_with_state(Node& n) {
  const Formula x(n, n.input(0));
  const Formula filter(n, n.input(1));
  check_rank(x, {3, 3}, "the input");
  Slide slide = {.size = filter_size(n, x, filter)[0], .dilation = n.integer("dilation", 1)};
  n.require(slide.dilation, Relation::kAtLeast, 1, "dilation");
  const Dim history = slide.reach() - 1;
  const Dim& length = x.shape[2];
  const std::optional<Value> past = n.optional_input(3);
  const Formula joined =
      past ? Formula(n, n.call("concat", {past, x}, {{"axis", 2}})) : x.framed_along(2, history, history + length);
  n.require(joined.shape[2] - length, Relation::kEquals, history, "the length of past_state");
  const int64_t channels = filter.shape[0].constant().value_or(1);  // conv2d refuses a named count
  slide.after = max(length, 1) - length;  // gives the window a place even if there is no input
  Formula y = slide_filter(n, joined, filter, n.optional_input(2), {slide}, channels).sliced(2, 0, length);
  if (n.choice("activation", {"none", "silu", "swish"}) != "none") y = {n, swish_of(n, summable(y), 1)};
  return {y.as(x.type), joined.sliced(2, length, history)};
}

}  // namespace

Value convolve(Node& n, const Value& x, const Value& filter, const std::optional<Value>& bias) {
  const Shape size = filter_size(n, x, filter);
  const int64_t groups = n.integer("group", 1);
  return slide_filter(n, with_channels(n, x, filter.shape[1] * groups), {n, filter}, bias,
                      read_window(n, size, spatial_shape(x)), groups);
}

Converters convolution_converters() {
  return {{"CausalConvWithState", causal_conv_with_state}, {"Conv", conv}, {"ConvTranspose", conv_transpose}};
}

}  // namespace weft::onnx
