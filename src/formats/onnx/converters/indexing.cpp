// Operators that cut tensors apart, join them, or keep a part of them.
#include <algorithm>
#include <limits>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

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

/// A slice whose axes or steps are known only in the run, as a gather along each axis that it may touch.
Value slice_by_gathering(Node& n, const std::optional<RunTimeAxes>& run_time_axes) {
  Value x = n.input(0);
  const Dim count = element_count(n.input(1).shape);
  const Axes axes =
      run_time_axes
          ? axis_range(0, x.rank())
          : listed_axes(n, 3,
                        static_cast<int>(std::min<int64_t>(known_size(count, "the number of starts"), kMaxRank + 1)));
  const auto clamped = [&](const Value& value, const Value& low, const Value& high) {
    return n.call("min", {n.call("max", {value, low}), high});
  };
  const auto argument = [&](size_t index, int64_t neutral) {
    const Value fallback = size_scalar(n, neutral);
    const Value given =
        n.optional_input(index) ? n.cast(n.input(index), DataType::kInt64) : n.expand(fallback, {count});
    return run_time_axes ? run_time_axes->spread(given, fallback) : n.reshape(given, {std::ssize(axes)});
  };
  const Value sizes = size_vector(n, pick(x.shape, axes));
  const Value steps = clamped(argument(4, 1), size_scalar(n, -kUnbounded), size_scalar(n, kUnbounded));
  const Value least = n.call_with("min", n.call("sign", {steps}), 0);  // -1 going backward
  const auto position = [&](const Value& index, const Value& low) {
    const Value from_start = n.call("where", {n.call_with("lesser", index, 0), n.call("add", {index, sizes}), index});
    return clamped(from_start, low, n.call("add", {sizes, least}));
  };
  const Value starts = position(argument(1, 0), size_scalar(n, 0));
  const Value span = n.call("sub", {position(argument(2, kUnbounded), least), starts});
  const Value rounded_up = n.call("add", {span, n.call("sub", {steps, n.call("sign", {steps})})});
  const Shape counts = read_counts(n, n.call("div", {rounded_up, steps}));
  n.require(n.read_sizes(n.call("reduceMin", {n.call("abs", {steps})}))[0], Relation::kAtLeast, 1, "the shortest step");
  for (int i = 0; i < std::ssize(axes); ++i) {
    const Value offsets = n.call("mul", {count_up(n, counts[i]), part_of(n, steps, 0, i, 1)});
    x = looked_up(n, x, n.call("add", {part_of(n, starts, 0, i, 1), offsets}), axes[i]);
  }
  return x;
}

Value slice(Node& n) {
  Value x = n.input(0);
  if (const auto axes = RunTimeAxes::of(n, 3, x.rank()); axes || (n.optional_input(4) && !n.input(4).constant)) {
    return slice_by_gathering(n, axes);
  }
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

Value trilu(Node& n) {
  const Value& x = n.input(0);
  const bool upper = n.flag("upper", true);
  const Value k = n.reshape(n.optional_input(1).value_or(size_scalar(n, 0)), {});
  if (k.constant) return n.call("triangular", {x}, {{"upper", upper}, {"diagonal", k.constant->at(0).as<int32_t>()}});
  check_rank(x, {2, kMaxRank}, "the input");
  const Value diagonals = n.call("sub", {count_up(n, x.shape.back()), count_up(n, x.shape[x.rank() - 2], 2)});
  return n.call("where", {n.call(upper ? "greaterOrEqual" : "lesserOrEqual", {diagonals, k}), x, n.scalar(x.type, 0)});
}

}  // namespace

Converters indexing_converters() {
  return {
      {"Concat", keeping_bool(concat)},
      {"Slice", keeping_bool(slice)},
      {"Split", keeping_bool(split)},
      {"Trilu", keeping_bool(trilu)},
  };
}

}  // namespace weft::onnx
