// resample2d, interpolate and dft. Resize computes coordinates in floats, so it serves only where their rounding
// decides nothing.
#include <algorithm>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

/// The centre of each of `to` elements, on an axis that is 2 * from * to long.
Value centres(Writer& writer, const Dim& from, const Dim& to) {
  const Value starts = iota(writer, to) * writer.size(from * 2);
  return starts + writer.size(from);
}

Value resample_nearest(const Step& s, const Axes& axes) {
  Value x = s.input();
  std::vector<Number> scales(4, 1);
  bool enlarges = false;
  for (const int axis : axes) {
    const Dim& from = s.shape()[axis];
    const Dim& to = s.result().shape[axis];
    if (const Dim times = floor_div(to, from); times.constant() && times * from == to) {
      scales[axis] = *times.constant();
      enlarges |= times != 1;
    } else {
      // A centre on the border between two elements takes the first.
      const Value positions = centres(s.writer, from, to) - s.writer.size(1);
      x = gather(x, positions / s.writer.size(to * 2), axis);
    }
  }
  if (!enlarges) return x;
  return node("Resize", {x, {}, s.writer.constant(Tensor::of(DataType::kFloat32, {4}, scales))},
              {{"mode", "nearest"}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
}

/// Engines interpolate along the last two axes.
Value resample_floats(const Step& s, const Axes& axes) {
  const Axes order = concatenated(other_axes(axes, 4), axes);
  const Value sizes = s.writer.sizes(pick(s.result().shape, order));
  return transpose(node("Resize", {transpose(s.input(), order), {}, {}, sizes}, {{"mode", "linear"}}), inverse(order));
}

/// Exactly, and rounded once, with ties going up.
Value resample_integers(const Step& s, const Axes& axes) {
  Writer& writer = s.writer;
  // The shift makes division round down.
  const Value shift = writer.size(128);
  Value x = cast(s.input(), Element::kInt64) + shift;
  Dim whole = 1;
  for (const int axis : axes) {
    const Dim& from = s.shape()[axis];
    const Dim& to = s.result().shape[axis];
    const Value unit = writer.size(to * 2);
    const Value offsets = centres(writer, from, to);
    const Value place = node("Clip", {offsets - writer.size(to), writer.size(0), writer.size((from - 1) * to * 2)});
    const Value below = place / unit;
    const Value above = node("Min", {below + writer.size(1), writer.size(from - 1)});
    const Value past = unsqueeze(place - below * unit, other_axes({axis}, 4));
    const Value first = gather(x, below, axis);
    const Value rise = (gather(x, above, axis) - first) * past;
    x = first * unit + rise;
    whole = whole * to * 2;
  }
  const Value raised = x + writer.size(floor_div(whole, 2));
  return raised / writer.size(whole) - shift;
}

Value resample2d(const Step& s) {
  Axes axes = s.axes_or("axes", {});
  std::ranges::sort(axes);
  if (s.choice("mode") != "linear") return resample_nearest(s, axes);
  return is_float(s.result().type) ? resample_floats(s, axes) : resample_integers(s, axes);
}

Value interpolate(const Step& s) {
  const int axis = s.axis();
  const Value positions = node("Clip", {s.input(1), s.writer.size(0), s.writer.size(s.shape()[axis] - 1)});
  const Value weights = unsqueeze(s.input(2), axis_range(2, s.rank() + 1 - axis));
  const Value terms = gather(widen(s.input()), positions, axis) * weights;
  return node(s.choice("reduction") == "add" ? "ReduceSum" : "ReduceMax", {terms, s.writer.axes({axis + 1})},
              {{"keepdims", 0}});
}

/// ONNX wants an axis for the batch.
Value dft(const Step& s) {
  const Values inputs = {unsqueeze(widen(s.input()), {0}), {}, s.writer.size(s.rank() - 1)};
  return squeeze(node("DFT", inputs, {{"inverse", s.flag("inverse")}}), {0});
}

}  // namespace

Rules resampling_rules() { return {{"resample2d", resample2d}, {"interpolate", interpolate}, {"dft", dft}}; }

}  // namespace weft::onnx::exporter
