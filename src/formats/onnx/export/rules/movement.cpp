// Operators that rearrange, cut and join their operands, and those that make values from sizes.
#include <algorithm>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

Value permute(const Step& s) {
  Axes reversed = axis_range(0, s.rank());
  std::ranges::reverse(reversed);
  return transpose(s.held(), s.axes_or("permutation", reversed));
}

Value drop_axes(const Step& s) {
  return s.has_option("axes") ? squeeze(s.held(), s.axes_or("axes", {})) : reshape(s.held(), s.result().shape);
}

Value cut(const Step& s) {
  const Shape& starts = s.sizes("starts");
  const Shape steps = s.has_option("strides") ? s.sizes("strides") : Shape(s.rank(), 1);
  Shape ends;
  Axes axes;
  for (int axis = 0; axis < s.rank(); ++axis) {
    ends.push_back(starts[axis] + s.sizes("sizes")[axis]);
    if (s.result().shape[axis] != s.shape()[axis]) axes.push_back(axis);
  }
  return slice(s.held(), axes, pick(starts, axes), pick(ends, axes), pick(steps, axes));
}

Values split_up(const Step& s) {
  Shape parts;
  for (size_t i = 0; i < s.operation.outputs.size(); ++i) parts.push_back(s.result(i).shape[s.axis()]);
  return s.writer.add("Split", {s.held(), s.writer.sizes(parts)}, std::vector(parts.size(), s.held().type),
                      {{"axis", s.axis()}});
}

Value tile(const Step& s) {
  return s.rank() == 0 ? s.held() : node("Tile", {s.held(), s.writer.sizes(s.sizes("repetitions"))});
}

Value pad_edges(const Step& s) {
  const Shape& before = s.sizes("beginningPadding");
  const Shape& after = s.sizes("endingPadding");
  if (s.choice("mode") == "constant" || s.rank() == 0) return pad(s.input(), before, after, s.number("value"));
  return node("Pad", {s.input(), s.writer.sizes(concatenated(before, after))},
              {{"mode", s.choice("mode") == "edge" ? "edge" : "reflect"}});
}

Value triangular(const Step& s) {
  return node("Trilu", {s.held(), s.writer.size(s.integer("diagonal"))}, {{"upper", s.flag("upper")}});
}

/// Each engine has its own generator, so the same seed gives other numbers.
Value random_uniform(const Step& s) {
  Attributes attributes;
  if (s.has_option("seed")) attributes.emplace_back("seed", s.real("seed"));
  return node("RandomUniformLike", {filled(s.writer, Element::kFloat32, s.result().shape, 0)}, attributes);
}

}  // namespace

Rules movement_rules() {
  return {
      {"identity", [](const Step& s) { return node("Identity", {s.held()}); }},
      {"reshape", [](const Step& s) { return reshape(s.held(), s.result().shape); }},
      {"squeeze", drop_axes},
      {"unsqueeze", [](const Step& s) { return unsqueeze(s.held(), s.axes_or("axes", {})); }},
      {"expand", [](const Step& s) { return node("Expand", {s.held(), s.writer.sizes(s.result().shape)}); }},
      {"transpose", permute},
      {"reverse", [](const Step& s) { return reverse(s.held(), s.axes_or("axes", axis_range(0, s.rank()))); }},
      {"slice", cut},
      {"split", split_up},
      {"concat", [](const Step& s) { return concat(s.inputs(), s.axis()); }},
      {"tile", tile},
      {"pad", pad_edges},
      {"triangular", triangular},

      {"shape", [](const Step& s) { return s.writer.sizes(s.shape()); }},
      {"sizes", [](const Step& s) { return s.writer.sizes(s.sizes("values")); }},
      {"randomUniform", random_uniform},
      {"iota", [](const Step& s) { return iota(s.writer, s.sizes("count")[0]); }},
  };
}

}  // namespace weft::onnx::exporter
