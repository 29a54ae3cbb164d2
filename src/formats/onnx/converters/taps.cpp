#include "formats/onnx/converters/taps.h"

#include "formats/onnx/node.h"

namespace weft::onnx {
namespace {

/// Applies `op` to each pair of a tap of `a` and a tap of `b`.
Formula pair_up(std::string_view op, const Formula& a, const Formula& b) {
  Shape apart = a.shape;
  apart.insert(apart.begin() + 1, 1);
  const Formula pairs = a.reshaped(apart).with(op, b);
  return pairs.reshaped(concatenated({a.shape[0] * b.shape[0]}, pick(pairs.shape, axis_range(2, pairs.rank()))));
}

}  // namespace

Formula Kernel::weight(const Formula& distance) const {
  const Formula d = distance.at_most(support());
  if (!cubic) return d.like(1) - d;
  const Formula near = (d * (*cubic + 2) - (*cubic + 3)) * d * d + 1;
  const Formula left = d - 2;
  return near.where(d < 1, (d - 1) * left * left * *cubic);
}

Taps taps_around(const Formula& below, const Formula& fraction, const Kernel& kernel, const Dim& reach,
                 const std::optional<Formula>& scale) {
  const Formula offsets = (Formula::iota(below.emitter(), reach * 2) - (reach - 1)).followed_by(below.rank());
  const Formula distance = abs(offsets.as_float() - fraction);
  return {offsets + below, kernel.weight(scale ? distance * *scale : distance)};
}

Taps taps_at(const Formula& coordinates, const Dim& size, const Kernel& kernel) {
  // Further out, no tap is inside either.
  const Formula near = coordinates.clamped(-1 - kernel.support(), size + kernel.support());
  const Formula below = floor(near);
  return taps_around(below.as_index(), near - below, kernel, kernel.support());
}

Formula interpolate(const Formula& x, int axis, const Taps& taps, std::string_view reduction) {
  const Shape& shape = taps.positions.shape;
  const auto table = [&](const Formula& items) {
    return items.expanded(shape).reshaped({shape[0], count_between(shape, 1, taps.positions.rank())}).moved(0, 1);
  };
  Emitter& emitter = x.emitter();
  return {emitter, emitter.call("interpolate", {x, table(taps.positions), table(taps.weights)},
                                {{"axis", axis}, {"reduction", std::string(reduction)}})};
}

Formula sample(const Formula& x, const Formula& items, const std::vector<Taps>& axes, std::string_view reduction) {
  // The pixels become rows, after one of zeros, to which a negative position is clamped.
  const Dim pixels = count_between(x.shape, 2, x.rank());
  const Dim rows = x.shape[0] * pixels;
  const Formula table = x.moved(1, x.rank() - 1).reshaped({rows, x.shape[1]}).framed_along(0, 1, rows + 1);
  const auto offsets = [&](int axis) {
    const Formula& at = axes[axis].positions;
    return (at * count_between(x.shape, axis + 3, x.rank()))
        .where(at.equals(at.clamped(0, x.shape[axis + 2] - 1)), -rows);
  };
  Taps all = {offsets(0) + (items * pixels + 1), axes[0].weights};
  for (int axis = 1; axis < std::ssize(axes); ++axis) {
    all = {pair_up("add", all.positions, offsets(axis)), pair_up("mul", all.weights, axes[axis].weights)};
  }
  const Shape points = pick(all.positions.shape, axis_range(1, all.positions.rank()));
  return interpolate(table, 0, all, reduction).reshaped(concatenated(points, {x.shape[1]}));
}

}  // namespace weft::onnx
