// Operators that cut tensors apart, join them, or pick from them.
#include <algorithm>
#include <limits>

#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

/// Exporters write "to the end" as the largest value of some integer type.
constexpr int64_t kUnbounded = std::numeric_limits<int32_t>::max();

/// The boundary in [0, size] that lies `offset` past element `index`, which counts from the end if it is negative.
Dim boundary(const Dim& index, const Dim& size, int offset) {
  if (const std::optional<int64_t> fixed = index.constant()) {
    if (*fixed >= kUnbounded) return size;
    if (*fixed <= -kUnbounded) return 0;
  }
  return select(is_less(index, 0), size - min(size, -index - offset), min(index + offset, size));
}

/// The axes that a list of `count` items applies to: those in input `index`, or else the first ones.
Axes listed_axes(Node& n, size_t index, int count) {
  const Axes first = axis_range(0, count);
  return normalize_axes(n.constant_list("axes", index).value_or(Extents(first.begin(), first.end())),
                        n.input(0).rank());
}

Value slice(Node& n) {
  Value x = n.input(0);
  const std::optional<Shape> starts = n.list("starts", 1);
  const std::optional<Shape> ends = n.list("ends", 2);
  if (!starts || !ends) fail("the starts or the ends are missing");
  const Axes axes = listed_axes(n, 3, static_cast<int>(starts->size()));
  const Extents steps = n.constant_list("steps", 4).value_or(Extents(axes.size(), 1));
  if (starts->size() != axes.size() || ends->size() != axes.size() || steps.size() != axes.size()) {
    fail("the starts {}, ends {}, axes {} and steps {} differ in length", *starts, *ends, axes, steps);
  }

  Shape offsets(x.rank(), 0);
  Shape spans = x.shape;
  Shape strides(x.rank(), 1);
  Axes reversed;
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = axes[i];
    const Dim& size = x.shape[axis];
    Dim first = boundary((*starts)[i], size, 0);
    Dim end = boundary((*ends)[i], size, 0);
    if (steps[i] < 0) {
      // A backward slice is a forward one of the reversed axis. Its start is clamped to an element.
      reversed.push_back(axis);
      first = size - max(boundary((*starts)[i], size, 1), min(size, 1));
      end = size - boundary((*ends)[i], size, 1);
    }
    offsets[axis] = first;
    spans[axis] = first == 0 || end == size ? end - first : max(end - first, 0);
    strides[axis] = std::abs(std::clamp(steps[i], -kUnbounded, kUnbounded));
  }
  if (!reversed.empty()) x = n.call("reverse", {x}, {{"axes", to_option(reversed)}});
  return n.call("slice", {x}, {{"starts", offsets}, {"sizes", spans}, {"strides", strides}});
}

Values split(Node& n) {
  const Value& x = n.input(0);
  const int axis = normalize_axis(n.integer("axis", 0), x.rank());
  const std::optional<int64_t> uneven_count = n.attribute<int64_t>("num_outputs");
  const int64_t count = n.output_count();
  OptionValue splits = Number(count);
  if (const std::optional<Shape> sizes = n.list("split", 1)) {
    splits = *sizes;
  } else if (uneven_count && count > 0) {
    n.require(*uneven_count, Relation::kEquals, count, "num_outputs");
    const Dim each = ceil_div(x.shape[axis], count);
    splits = concatenated(Shape(count - 1, each), {x.shape[axis] - each * (count - 1)});
  }
  return n.call_many("split", {x}, {{"splits", splits}, {"axis", axis}});
}

Value concat(Node& n) {
  return n.call("concat", n.inputs(), {{"axis", normalize_axis(n.required<int64_t>("axis"), n.input(0).rank())}});
}

Value gather(Node& n) {
  const int axis = normalize_axis(n.integer("axis", 0), n.input(0).rank());
  return n.call("gather", {n.input(0), n.input(1)}, {{"axis", axis}, {"outOfRange", "error"}});
}

Shape at_least_zero(Shape sizes) {
  for (Dim& size : sizes) size = max(size, 0);
  return sizes;
}

/// Applies the pads that are negative.
Value crop(Node& n, const Value& x, const Shape& before, const Shape& after) {
  Shape offsets;
  Shape spans;
  for (int axis = 0; axis < x.rank(); ++axis) {
    offsets.push_back(max(before[axis], 0) - before[axis]);
    spans.push_back(x.shape[axis] - offsets[axis] - (max(after[axis], 0) - after[axis]));
  }
  return spans == x.shape ? x : n.call("slice", {x}, {{"starts", offsets}, {"sizes", spans}});
}

Value pad(Node& n) {
  const Value& x = n.input(0);
  const std::string_view mode = n.choice("mode", {"constant", "edge", "reflect"});
  const Number value = n.optional_input(2) ? n.number_input(2) : n.real("value", 0);
  const Axes axes = listed_axes(n, 3, x.rank());
  const Shape pads = n.list("pads", 1).value_or(Shape{});
  if (pads.size() != 2 * axes.size()) fail("the pads {} must have two items for each of the axes {}", pads, axes);

  Shape before(x.rank(), 0);
  Shape after(x.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) {
    before[axes[i]] = pads[i];
    after[axes[i]] = pads[axes.size() + i];
  }
  const Options options = {{"beginningPadding", at_least_zero(before)},
                           {"endingPadding", at_least_zero(after)},
                           {"mode", std::string(mode == "reflect" ? "reflection" : mode)},
                           {"value", value}};
  // A crop may reach into constant padding, while the other modes copy from what the crop leaves.
  if (mode == "constant") return crop(n, n.call("pad", {x}, options), before, after);
  return n.call("pad", {crop(n, x, before, after)}, options);
}

Value trilu(Node& n) {
  const int32_t diagonal = n.optional_input(1) ? n.number_input(1).as<int32_t>() : 0;
  return n.call("triangular", {n.input(0)}, {{"upper", n.flag("upper", true)}, {"diagonal", diagonal}});
}

}  // namespace

Converters indexing_converters() {
  return {
      {"Concat", keeping_bool(concat)}, {"Gather", keeping_bool(gather)}, {"Pad", keeping_bool(pad)},
      {"Slice", keeping_bool(slice)},   {"Split", keeping_bool(split)},   {"Trilu", keeping_bool(trilu)},
  };
}

}  // namespace weft::onnx
