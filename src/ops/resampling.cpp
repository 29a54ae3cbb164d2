// resample2d, one axis at a time. Coordinates are exact fractions, computed in the graph so that sizes may be named.
// The extension interpolate is that step for one axis, with any positions and weights.
#include <cmath>
#include <utility>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

/// floor(size * scale), exactly: a float is a whole number over a power of two.
Dim scaled(const Dim& size, double scale) {
  int64_t denominator = 1;
  for (; scale != std::trunc(scale) && denominator < int64_t{1} << 62; denominator *= 2) scale *= 2;
  return floor_div(size * Number(scale).as<int64_t>(), denominator);
}

Descriptors infer_resample2d(Check& check) {
  const std::vector<double>& scales = check.reals("scales");
  const auto scale = [&](size_t i) { return static_cast<float>(scales[i]); };
  if (scales.size() != 2 || scale(0) <= 0 || scale(1) <= 0) {
    fail("scales is {}, but must be two positive numbers", scales);
  }
  if (check.has_option("sizes")) check.list("sizes", 1, 2);
  check.list("axes", 0, 2);
  const Axes axes = check.distinct_axes("axes", {});
  Descriptor result = check.input();
  for (size_t i = 0; i < 2; ++i) {
    Dim& size = result.shape[axes[i]];
    check.require(size, Relation::kAtLeast, 1, "dimension {} of input", axes[i]);
    size = check.has_option("sizes") ? check.sizes("sizes")[i] : scaled(size, scale(i));
    check.require(size, Relation::kAtLeast, 1, "with scales {}, dimension {} of the result", scales, axes[i]);
  }
  return {result};
}

/// Where the elements of one axis of the result lie in the input: at `below + past / unit`, and at most at `above`.
struct Coordinates {
  Value below, above, past, unit;
};

Coordinates locate(const Dim& from, const Dim& to) {
  const Value unit = prim::measure(to * 2);
  const Value centre = prim::iota(to) * prim::measure(from * 2) + prim::measure(from - to);
  const Value clamped = minimum(maximum(centre, 0.0), prim::measure((from - 1) * to * 2));
  const Value below = clamped / unit;
  const Value past = clamped - below * unit;
  return {below, below + minimum(past, 1.0), past, unit};
}

Value nearest(const Value& x, int axis, const Coordinates& at) {
  return gather(x, where(map(prim::Opcode::kLess, at.unit, at.past + at.past), at.above, at.below), axis);
}

Value linear(const Value& x, int axis, const Coordinates& at) {
  const auto pairs = [](const Value& first, const Value& second) {
    const Shape column = {first->shape()[0], 1};
    return prim::concat({reshape(first, column), reshape(second, column)}, 1);
  };
  // A coordinate that falls on an element takes half of it twice, since a weight of 0 would turn infinity into NaN.
  const Value on_element = map(prim::Opcode::kEqual, at.past, 0.0);
  const auto weight = [&](const Value& share) {
    return where(on_element, 0.5, cast(share, DataType::kFloat32) / cast(at.unit, DataType::kFloat32));
  };
  return interpolate(x, axis, pairs(at.below, at.above), pairs(weight(at.unit - at.past), weight(at.past)));
}

/// Linear interpolation of int64 values, times `at.unit`.
Value linear_in_units(const Value& x, int axis, const Coordinates& at) {
  Shape along(x->rank(), 1);
  along[axis] = at.past->shape()[0];
  const Value past = reshape(at.past, along);
  return gather(x, at.below, axis) * (at.unit - past) + gather(x, at.above, axis) * past;
}

Value resample(const Lowering& call, Value x, Value (*along_axis)(const Value&, int, const Coordinates&)) {
  const Shape& from = call.input()->shape();
  const Shape& to = call.result().shape;
  Axes axes = call.axes_or("axes", {});
  // The axis that shrinks more goes first, which leaves less for the other.
  if (provably_at_most(to[axes[1]] * from[axes[0]], to[axes[0]] * from[axes[1]])) std::swap(axes[0], axes[1]);
  for (const int axis : axes) {
    if (from[axis] != to[axis]) x = along_axis(x, axis, locate(from[axis], to[axis]));
  }
  return x;
}

Values lower_resample2d(const Lowering& call) {
  const Value& x = call.input();
  if (call.choice("mode") != "linear") return {resample(call, x, nearest)};
  if (is_float(x->type())) return call.narrow(resample(call, widen(x), linear));

  // Integers are interpolated exactly and rounded once, with ties going up. The shift makes division round down.
  constexpr double kShift = 128;
  Dim unit = 1;
  for (const int axis : call.axes_or("axes", {})) {
    if (const Dim& size = call.result().shape[axis]; size != x->shape()[axis]) unit = unit * size * 2;
  }
  const Value sum = resample(call, cast(x, DataType::kInt64) + kShift, linear_in_units);
  return call.narrow((sum + prim::measure(floor_div(unit, 2))) / prim::measure(unit) - kShift);
}

/// Element i of the axis is the sum over t, or the largest, of weights[i, t] * input[positions[i, t]].
Descriptors infer_interpolate(Check& check) {
  const int axis = check.axis();
  const Shape& table = check.operand("positions").shape;
  Descriptor result = check.input();
  check.require_shape("weights", table);
  check.require(table[1], Relation::kAtLeast, 1, "dimension 1 of positions");
  check.require(result.shape[axis], Relation::kAtLeast, min(table[0], 1), "dimension {} of input", axis);
  result.shape[axis] = table[0];
  return {result};
}

/// Positions outside the axis are clamped to it.
Values lower_interpolate(const Lowering& call) {
  const Value last = prim::measure(call.input()->shape()[call.axis()] - 1);
  const Value positions = minimum(maximum(call.operand("positions"), 0.0), last);
  return call.narrow(interpolate(widen(call.input()), call.axis(), positions, call.operand("weights"),
                                 call.choice("reduction") == "max"));
}

}  // namespace

void add_resampling(Table& table) {
  using enum OptionKind;
  table.add("resample2d", {{"input", kFloatTypes | TypeSet{DataType::kInt8, DataType::kUint8}, {4, 4}}},
            {choice("mode", {"nearest-neighbor", "linear"}), option("scales", kFloats, std::vector{1.0, 1.0}),
             option("sizes", kSizes), option("axes", kIntegers, Shape{2, 3})},
            infer_resample2d, lower_resample2d);
  table
      .add("interpolate",
           {{"input", kFloatTypes, {.min = 1}},
            {"positions", {DataType::kInt64}, {2, 2}},
            {"weights", {DataType::kFloat32}, {2, 2}}},
           {option("axis", kUnsigned, 0), choice("reduction", {"add", "max"})}, infer_interpolate, lower_interpolate)
      .extension = true;
}

}  // namespace weft
