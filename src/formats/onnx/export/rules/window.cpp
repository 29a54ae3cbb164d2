// Convolution and pooling. ONNX has them channels-first only, and with padding that is fixed.
#include "ops/window.h"

#include "core/error.h"
#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

/// A step's input as channels-first images, and a window over them. Each Shape is a height and a width.
struct Sliding {
  Sliding(const Step& s, std::string_view layout_option)
      : order(relayout(s.choice(layout_option), "nchw")),
        images(transpose(s.input(), order)),
        from(pick(s.shape(), {order[2], order[3]})),
        to(pick(s.result().shape, {order[2], order[3]})),
        before(pick(s.sizes("padding"), {0, 2})),
        after(pick(s.sizes("padding"), {1, 3})),
        strides(s.integers("strides")),
        dilations(s.integers("dilations")) {}

  [[nodiscard]] Dim reach(int axis) const { return (window[axis] - 1) * dilations[axis] + 1; }
  [[nodiscard]] std::optional<Extents> fixed_padding() const { return constant_extents(concatenated(before, after)); }
  [[nodiscard]] Value padded(const Value& x, Number value) const {
    return pad(x, concatenated({0, 0}, before), concatenated({0, 0}, after), value);
  }
  [[nodiscard]] Attributes attributes(const Extents& pads = {0, 0, 0, 0}) const {
    return {{"kernel_shape", evaluate(window, {})}, {"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  }
  [[nodiscard]] Value restored(const Value& y) const { return transpose(y, inverse(order)); }

  Axes order;
  Value images;
  Shape from, to, before, after;
  Extents strides, dilations;
  Shape window{};
};

/// The filter in ONNX's `layout`. Its size becomes the window.
Value take_filter(const Step& s, std::string_view layout, Sliding& sliding) {
  const Axes order = relayout(s.choice("filterLayout"), layout);
  sliding.window = pick(s.shape(1), {order[2], order[3]});
  return transpose(s.input(1), order);
}

Value conv2d(const Step& s) {
  Sliding sliding(s, "inputLayout");
  const Value filter = take_filter(s, "oihw", sliding);
  const std::optional<Extents> pads = sliding.fixed_padding();
  Attributes attributes = pads ? sliding.attributes(*pads) : sliding.attributes();
  attributes.emplace_back("group", s.integer("groups"));
  const Value x = pads ? sliding.images : sliding.padded(sliding.images, 0);
  return sliding.restored(node("Conv", {x, filter, s.operand("bias")}, attributes));
}

Value conv_transpose2d(const Step& s) {
  Sliding sliding(s, "inputLayout");
  const int64_t groups = s.integer("groups");
  if (const int64_t channels = s.shape()[sliding.order[1]].evaluate({}); channels % groups != 0) {
    fail(ErrorCode::kNotSupported, "groups is {}, but must divide the {} input channels", groups, channels);
  }
  const Value filter = take_filter(s, "iohw", sliding);
  Shape extra;
  for (const int axis : {0, 1}) {
    const Dim reached = (sliding.from[axis] - 1) * sliding.strides[axis] + sliding.reach(axis);
    extra.push_back(sliding.to[axis] - (reached - sliding.before[axis] - sliding.after[axis]));
  }
  // Output padding that depends on named sizes is cut from the most that there can be.
  const std::optional<Extents> fixed = constant_extents(extra);
  Attributes attributes = sliding.attributes(sliding.fixed_padding().value());
  attributes.emplace_back("group", groups);
  attributes.emplace_back("output_padding", fixed.value_or(Extents{sliding.strides[0] - 1, sliding.strides[1] - 1}));
  Value y = node("ConvTranspose", {sliding.images, filter, s.operand("bias")}, attributes);
  if (!fixed) y = slice(y, {2, 3}, {0, 0}, sliding.to, {1, 1});
  return sliding.restored(y);
}

/// Sets the padding at the end to what gives the result's size when rounding down. ONNX's own way of rounding up drops
/// a window that starts in the padding.
void pad_for_rounding(const Step& s, Sliding& sliding) {
  for (const int axis : {0, 1}) {
    const int64_t stride = sliding.strides[axis];
    const Dim needed =
        (sliding.to[axis] - 1) * stride + sliding.reach(axis) - sliding.before[axis] - sliding.from[axis];
    if (needed.constant()) {
      sliding.after[axis] = max(sliding.after[axis], needed);
    } else if (s.choice("outputShapeRounding") == "ceil") {
      sliding.after[axis] = sliding.after[axis] + (stride - 1);
    }
  }
}

/// Whether engines take the padding as an attribute, and every window surely holds some of the input.
bool is_plainly_padded(const Sliding& sliding) {
  const auto is_plain = [&](int axis) {
    const Dim most = max(sliding.before[axis], sliding.after[axis]);
    const int64_t dilation = sliding.dilations[axis];
    return most == 0 || (provably_at_most(most + 1, sliding.window[axis]) &&
                         (dilation == 1 || provably_at_most(dilation, sliding.from[axis])));
  };
  return sliding.fixed_padding() && is_plain(0) && is_plain(1);
}

/// The largest in each window of padded images, for the integers that MaxPool doesn't take.
Value gathered_maximum(const Sliding& sliding, Value x) {
  Writer& writer = *x.writer;
  for (const int axis : {0, 1}) {
    const Value starts = unsqueeze(iota(writer, sliding.to[axis]) * writer.size(sliding.strides[axis]), {1});
    const Value taps = iota(writer, sliding.window[axis]) * writer.size(sliding.dilations[axis]);
    x = node("ReduceMax", {gather(x, starts + taps, 2 + axis), writer.axes({3 + axis})}, {{"keepdims", 0}});
  }
  return x;
}

/// `op` slides a window, and `reduction` does the same for a window that is the whole image.
Value pool(const Step& s, std::string_view op, std::string_view reduction) {
  Sliding sliding(s, "layout");
  const Value& x = sliding.images;
  sliding.window = s.has_option("windowDimensions") ? s.sizes("windowDimensions") : sliding.from;
  if (sliding.window == sliding.from && s.sizes("padding") == Shape(4, 0) && sliding.dilations == Extents(2, 1)) {
    return sliding.restored(op == "AveragePool" ? node("GlobalAveragePool", {x})
                                                : node(reduction, {x, s.writer.axes({2, 3})}));
  }
  pad_for_rounding(s, sliding);
  const bool has_type = is_float(s.result().type) || byte_size(s.result().type) == 1;
  if (has_type && is_plainly_padded(sliding)) {
    return sliding.restored(node(op, {x}, sliding.attributes(*sliding.fixed_padding())));
  }

  const Value padded = sliding.padded(widen(x), op == "MaxPool" ? -kInfinity : 0);
  const Value y = has_type ? node(op, {padded}, sliding.attributes()) : gathered_maximum(sliding, padded);
  if (op == "LpPool" || is_plainly_padded(sliding)) return sliding.restored(y);
  // Padding doesn't count in an average, and a window of nothing else gives 0.
  const Value ones = filled(s.writer, Element::kFloat32, concatenated({1, 1}, sliding.from), 1);
  const Value share = node("AveragePool", {sliding.padded(ones, 0)}, sliding.attributes());
  const Value is_empty = test("Equal", {share, like(share, 0)});
  return sliding.restored(where(is_empty, like(y, 0), op == "MaxPool" ? y : y / share));
}

}  // namespace

Rules window_rules() {
  return {
      {"conv2d", conv2d},
      {"convTranspose2d", conv_transpose2d},
      {"averagePool2d", [](const Step& s) { return pool(s, "AveragePool", "ReduceMean"); }},
      {"l2Pool2d", [](const Step& s) { return pool(s, "LpPool", "ReduceL2"); }},
      {"maxPool2d", [](const Step& s) { return pool(s, "MaxPool", "ReduceMax"); }},
  };
}

}  // namespace weft::onnx::exporter
