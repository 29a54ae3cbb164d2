// Resizing, one axis at a time.
#include <algorithm>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/resize_axes.h"
#include "formats/onnx/converters/taps.h"

namespace weft::onnx {
namespace {

struct Method {
  std::optional<Kernel> kernel;  ///< None takes the nearest element.
  std::string_view transformation;
  std::string_view rounding;  ///< Empty for that of old opsets: down when growing, and up when shrinking.
  bool antialias, excludes_outside;
  double extrapolation;
};

Method read_method(Node& n) {
  const std::string_view mode = n.choice("mode", {"nearest", "linear", "cubic"});
  const double coefficient = n.real("cubic_coeff_a", -0.75F);
  std::optional<Kernel> kernel;
  if (mode != "nearest") kernel = {mode == "cubic" ? std::optional(coefficient) : std::nullopt};
  if (n.opset() < 11) return {kernel, "asymmetric", {}, false, false, 0};
  return {kernel,
          n.choice("coordinate_transformation_mode",
                   {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric",
                    "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
          n.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
          n.flag("antialias"),
          n.flag("exclude_outside"),
          n.real("extrapolation_value", 0)};
}

/// Where the elements of an axis of the result lie in the input: at `below + past / unit`.
struct Coordinates {
  Formula below, past, unit;
};

/// For `numerator / unit`, which is more than -1.
Coordinates divide(const Formula& numerator, const Formula& unit) {
  const Formula below = (numerator + unit) / unit - 1;
  return {below, numerator - below * unit, unit};
}

Coordinates locate(Node& n, const ResizedAxis& axis, std::string_view transformation) {
  const auto& [up, down] = axis.scale;
  const Formula index = Formula::iota(n, axis.to);
  if (transformation == "asymmetric") return divide(index * down, up);
  if (transformation == "align_corners") return divide(index * (axis.from - 1), index.like(max(axis.to - 1, 1)));
  const Formula centre = (index * 2 + 1) * down;
  if (transformation == "tf_half_pixel_for_nn") return divide(centre, up * 2);
  if (transformation == "half_pixel_symmetric") return divide(centre - down * axis.to + up * (axis.from - 1), up * 2);
  if (transformation == "pytorch_half_pixel") return divide((centre - up) * min(axis.to - 1, 1), up * 2);
  return divide(centre - up, up * 2);
}

/// A crop is given in floats, so its coordinates are floats too.
Formula locate_in_crop(Node& n, const ResizedAxis& axis, const Crop& crop) {
  const Dim last = axis.from - 1;
  const Formula index = Formula::iota(n, axis.to, DataType::kFloat32);
  const Formula spread = crop.start * last + index * (crop.end - crop.start) * last / max(axis.to - 1, 1);
  return spread.where(index.like(axis.to) > 1, (crop.start + crop.end) * 0.5 * last);
}

Formula take_nearest(const Formula& x, const ResizedAxis& axis, const Coordinates& at, std::string_view rounding) {
  const auto goes_up = [&] {
    if (rounding == "round_prefer_floor") return at.past * 2 > at.unit;
    if (rounding == "round_prefer_ceil") return (at.past * 2).with("greaterOrEqual", at.unit);
    if (rounding == "ceil") return at.past > 0;
    return (at.past > 0).with("logicalAnd", axis.scale.numerator < axis.scale.denominator);
  };
  return x.gathered(axis.axis, (rounding == "floor" ? at.below : at.below + goes_up()).at_least(0));
}

Formula blend(const Formula& x, const ResizedAxis& axis, const Coordinates& at, const Method& method) {
  const Kernel& kernel = method.kernel.value();
  Dim reach = kernel.support();
  std::optional<Formula> scale;
  if (method.antialias) {
    // Shrinking widens the kernel.
    reach = max(ceil_div(reach * axis.from * 2, axis.least_halves), reach);
    scale = (axis.scale.numerator.as_float() / axis.scale.denominator).at_most(1);
  }
  auto [positions, weights] = taps_around(at.below, at.past.as_float() / at.unit, kernel, reach, scale);
  if (method.excludes_outside) weights = weights.where(positions.equals(positions.clamped(0, axis.from - 1)), 0);
  if (method.excludes_outside || method.antialias) weights = weights / weights.reduced("reduceSum", 0);
  if (!method.antialias) {
    // A coordinate that falls on an element takes equal shares of it, since a weight of 0 would turn infinity into NaN.
    const Formula is_between = at.past > 0;
    positions = positions.where(is_between, at.below);
    weights = weights.where(is_between, 0.5 / static_cast<double>(kernel.support()));
  }
  return interpolate(x, axis.axis, {positions, weights});
}

Formula resize_axis(Node& n, const Formula& x, const ResizedAxis& axis, const Method& method) {
  const auto read = [&](const Coordinates& at) {
    return method.kernel ? blend(x, axis, at, method) : take_nearest(x, axis, at, method.rounding);
  };
  if (!axis.crop) return read(locate(n, axis, method.transformation));
  const Formula at = locate_in_crop(n, axis, *axis.crop).clamped(0, axis.from - 1);
  return read({floor(at).as_index(), at - floor(at), at.like(1)});
}

Formula extrapolate(Node& n, const Formula& y, const ResizedAxis& axis, double value) {
  if (!axis.crop) return y;
  const Formula at = locate_in_crop(n, axis, *axis.crop).followed_by(y.rank() - 1 - axis.axis);
  return y.where(at.equals(at.clamped(0, axis.from - 1)), value);
}

/// Whether WebNN's own operator does the same to this axis.
bool is_resample2d(const ResizedAxis& axis, const Method& method) {
  const bool multiplies = floor_div(axis.to, axis.from).constant().value_or(0) * axis.from == axis.to;
  const bool is_centred =
      method.transformation.starts_with("half_pixel") ||
      (method.transformation == "pytorch_half_pixel" && (multiplies || provably_at_most(2, axis.to)));
  if (!axis.is_stretched || axis.to == 0) return false;
  if (method.kernel) return is_centred && !method.kernel->cubic && !method.antialias;
  if (method.rounding == "round_prefer_floor") return is_centred;
  return multiplies && method.transformation == "asymmetric" && (method.rounding.empty() || method.rounding == "floor");
}

std::optional<Formula> try_resample2d(const Formula& x, const std::vector<ResizedAxis>& resized, const Method& method) {
  const auto fits = [&](const ResizedAxis& axis) { return is_resample2d(axis, method); };
  if (x.rank() != 4 || !is_float(x.type) || resized.empty() || resized.size() > 2 ||
      !std::ranges::all_of(resized, fits))
    return std::nullopt;
  Axes axes;
  Shape shape = x.shape;
  for (const ResizedAxis& axis : resized) {
    axes.push_back(axis.axis);
    shape[axis.axis] = axis.to;
  }
  if (axes.size() == 1) axes.push_back(axes[0] == 2 ? 3 : 2);
  std::ranges::sort(axes);
  return x.apply("resample2d", {{"mode", method.kernel ? "linear" : "nearest-neighbor"},
                                {"sizes", pick(shape, axes)},
                                {"axes", to_option(axes)}});
}

Value resize(Node& n) {
  const Formula x(n, n.input(0));
  const Method method = read_method(n);
  std::vector<ResizedAxis> axes = read_resized_axes(n, method.transformation == "tf_crop_and_resize");
  if (axes.empty()) return x;
  if (const std::optional<Formula> y = try_resample2d(x, axes, method)) return *y;
  if (method.kernel && !is_float(x.type) && byte_size(x.type) > 1) {
    fail(ErrorCode::kNotSupported, "interpolating {} values is not supported; floats and 8-bit integers are", x.type);
  }

  // The last axis costs the most for each element, so it goes when there are fewest: after the axes that shrink or
  // seldom change, and before those that grow.
  std::ranges::sort(axes, {}, [](const ResizedAxis& axis) {
    return axis.axis < 2 || provably_at_most(axis.to, axis.from) ? axis.axis : 2 * kMaxRank - axis.axis;
  });
  Formula y = method.kernel ? x.as_float() : x;
  for (const ResizedAxis& axis : axes) y = resize_axis(n, y, axis, method);
  for (const ResizedAxis& axis : axes) y = extrapolate(n, y, axis, method.extrapolation);
  return (method.kernel && !is_float(x.type) ? y.apply("roundEven") : y).as(x.type);
}

Value center_crop_pad(Node& n) {
  const Formula x(n, n.input(0));
  const std::optional<Extents> listed = n.attribute<Extents>("axes");
  const Axes axes = listed ? normalize_axes(*listed, x.rank()) : axis_range(0, x.rank());
  const Shape sizes = n.sizes_input(1);
  if (sizes.size() != axes.size()) fail("shape is {}, but must have an item for each of the axes {}", sizes, axes);
  Shape offsets(x.rank(), 0);
  Shape shape = x.shape;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim growth = sizes[i] - x.shape[axes[i]];
    offsets[axes[i]] = floor_div(max(growth, 0), 2) - floor_div(max(-growth, 0), 2);
    shape[axes[i]] = sizes[i];
  }
  return x.framed(offsets, shape);
}

}  // namespace

Converters resize_converters() {
  return {{"CenterCropPad", keeping_bool(center_crop_pad)},
          {"Resize", keeping_bool(resize)},
          {"Upsample", keeping_bool(resize)}};
}

}  // namespace weft::onnx
