// Operators that add borders to a tensor, or take them away.
#include <string>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

/// How many elements to add at each end of each axis. A negative number removes them.
struct Borders {
  Shape before, after;
};

Borders read_borders(Node& n) {
  const int rank = n.input(0).rank();
  if (const auto axes = RunTimeAxes::of(n, 3, rank)) {
    const Value pads = n.reshape(n.input(1), {2 * axes->count()});
    const auto side = [&](const Dim& first) {
      return n.read_sizes(axes->spread(part_of(n, pads, 0, first, axes->count()), n.scalar(pads.type, 0)));
    };
    return {side(0), side(axes->count())};
  }
  const Axes axes = listed_axes(n, 3, rank);
  const Shape pads = n.list("pads", 1).value_or(Shape{});
  if (pads.size() != 2 * axes.size()) fail("the pads {} must have two items for each of the axes {}", pads, axes);
  Borders borders = {Shape(rank, 0), Shape(rank, 0)};
  for (size_t i = 0; i < axes.size(); ++i) {
    borders.before[axes[i]] = pads[i];
    borders.after[axes[i]] = pads[axes.size() + i];
  }
  return borders;
}

Shape at_least_zero(Shape sizes) {
  for (Dim& size : sizes) size = max(size, 0);
  return sizes;
}

/// Applies the borders that are negative.
Value crop(Node& n, const Value& x, const Borders& borders) {
  const auto& [before, after] = borders;
  Shape offsets;
  Shape spans;
  for (int axis = 0; axis < x.rank(); ++axis) {
    offsets.push_back(max(before[axis], 0) - before[axis]);
    spans.push_back(x.shape[axis] - offsets[axis] - (max(after[axis], 0) - after[axis]));
  }
  return spans == x.shape ? x : n.call("slice", {x}, {{"starts", offsets}, {"sizes", spans}});
}

/// Applies the borders that are positive.
Value extend(Node& n, const Value& x, const Borders& borders, std::string mode, Number value = 0) {
  return n.call("pad", {x},
                {{"beginningPadding", at_least_zero(borders.before)},
                 {"endingPadding", at_least_zero(borders.after)},
                 {"mode", std::move(mode)},
                 {"value", value}});
}

/// A size with borders from the run is a sum, and a product of a few sums has too many terms for a dimension. Taking a
/// minimum that changes nothing makes each one term.
Value with_short_sizes(Node& n, Value x) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!n.builder().graph().signature.is_late({x.shape[axis]})) continue;
    x = part_of(n, x, axis, 0, min(x.shape[axis], kMaxTensorBytes));
  }
  return x;
}

/// A crop may reach into constant padding, while the other modes copy from what the crop leaves.
Value pad_with(Node& n, const Value& x, const Borders& borders, const Value& value) {
  const auto padded = [&](const Value& inside, Number number) {
    return with_short_sizes(n, crop(n, extend(n, inside, borders, "constant", number), borders));
  };
  if (value.constant) return padded(x, value.constant->at(0));
  return n.call("where", {padded(n.expand(n.scalar(DataType::kUint8, 1), x.shape), 0), padded(x, 0), value});
}

/// Repeats the input, or the input and its mirror image, as often as the borders need.
Value extend_periodically(Node& n, Value x, const Borders& borders, bool mirrors) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Dim before = max(borders.before[axis], 0);
    const Dim added = before + max(borders.after[axis], 0);
    if (added == 0) continue;
    const Dim size = x.shape[axis];
    const Value period = size_scalar(n, mirrors ? 2 * size - 2 : size);
    const Value offsets = n.call("sub", {count_up(n, size + added), size_scalar(n, before)});
    Value sources = n.call("modulusFloor", {offsets, period});
    if (mirrors) sources = n.call("min", {sources, n.call("sub", {period, sources})});
    x = looked_up(n, x, sources, axis);
  }
  return x;
}

/// WebNN reflects only once, but by views, which is faster. Where only the size is open, that is taken to be enough.
bool reflects_once(const Value& x, const Borders& borders) {
  for (int axis = 0; axis < x.rank(); ++axis) {
    for (const Dim& border : {borders.before[axis], borders.after[axis]}) {
      if (!border.constant() || (border != 0 && provably_at_most(x.shape[axis], border))) return false;
    }
  }
  return true;
}

Value pad(Node& n) {
  const Value& x = n.input(0);
  const std::string_view mode = n.choice("mode", {"constant", "edge", "reflect", "wrap"});
  const Value value = n.optional_input(2).value_or(n.scalar(x.type, n.real("value", 0)));
  const Borders borders = read_borders(n);
  if (mode == "constant") return pad_with(n, x, borders, n.reshape(value, {}));
  const Value rest = crop(n, x, borders);
  if (mode == "edge") return with_short_sizes(n, extend(n, rest, borders, "edge"));
  if (mode == "reflect" && reflects_once(rest, borders)) return extend(n, rest, borders, "reflection");
  return with_short_sizes(n, extend_periodically(n, rest, borders, mode == "reflect"));
}

}  // namespace

Converters padding_converters() { return {{"Pad", keeping_bool(pad)}}; }

}  // namespace weft::onnx
