// Operators that read or write elements at positions that an operand gives, and those that choose positions.
#include <algorithm>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

/// The indices, as int64. WebNN clamps those that ONNX refuses. `extents` has one size, or one for each coordinate.
Value indices_within(const Step& s, const Shape& extents) {
  const Value indices = cast(s.input(1), Element::kInt64);
  const auto fits = [&](Number number) {
    const auto index = number.as<int64_t>();
    return std::ranges::all_of(extents,
                               [&](const Dim& n) { return provably_at_most(index < 0 ? ~index : index, n - 1); });
  };
  if (s.choice("outOfRange") == "error" || is_constant_where(s.input(1), fits)) return indices;
  if (extents.size() == 1) return node("Clip", {indices, s.writer.size(-extents[0]), s.writer.size(extents[0] - 1)});
  Shape lowest;
  Shape highest;
  for (const Dim& extent : extents) {
    lowest.push_back(-extent);
    highest.push_back(extent - 1);
  }
  return node("Min", {node("Max", {indices, s.writer.sizes(lowest)}), s.writer.sizes(highest)});
}

Value indices_along_axis(const Step& s) { return indices_within(s, {s.shape()[s.axis()]}); }

Value indices_of_slices(const Step& s) {
  return indices_within(s, {s.shape().begin(), s.shape().begin() + s.shape(1).back().evaluate({})});
}

Rule read_along_axis(std::string_view op) {
  return [op](const Step& s) { return node(op, {s.held(), indices_along_axis(s)}, {{"axis", s.axis()}}); };
}

Value scatter(const Step& s, std::string_view op, const Value& indices, Attributes attributes) {
  if (s.choice("reduction") == "none") return node(op, {s.input(), indices, s.input(2)}, attributes);
  attributes.emplace_back("reduction", s.choice("reduction"));
  return node(op, {widen(s.input()), indices, widen(s.input(2))}, attributes);
}

Values top_k(const Step& s) {
  const Value keys = sortable(s.input());
  Values results = s.writer.add("TopK", {keys, s.writer.sizes({s.size("k")})}, {keys.type, Element::kInt64},
                                {{"axis", s.axis()}, {"largest", s.flag("largest")}});
  if (keys.id != s.input().id) results[0] = node("GatherElements", {s.input(), results[1]}, {{"axis", s.axis()}});
  return results;
}

/// ONNX lists a batch, a class and a box for each one that is kept. These go in a row for each class, filled with -1.
Value non_max_suppression(const Step& s) {
  Writer& writer = s.writer;
  const Shape& shape = s.result().shape;
  const auto threshold = [&](size_t index) { return s.held(index) ? reshape(widen(s.input(index)), {1}) : Value(); };
  const Values inputs = {widen(s.input(0)), widen(s.input(1)), writer.sizes({shape[2]}), threshold(2), threshold(3)};
  const Value kept = writer.add("NonMaxSuppression", inputs, {Element::kInt64})[0];
  const auto column = [&](int index) { return gather(kept, writer.size(index), 1); };
  const auto sums_before = [&](const Value& x) { return node("CumSum", {x, writer.size(0)}, {{"exclusive", 1}}); };

  const Value rows = column(0) * writer.size(shape[1]) + column(1);
  const Value ones = clip(rows, 1, 1);
  const Value none = filled(writer, Element::kInt64, {shape[0] * shape[1]}, 0);
  const Value starts = sums_before(node("ScatterElements", {none, rows, ones}, {{"reduction", "add"}}));
  const Value slots = rows * writer.size(shape[2]) + sums_before(ones) - gather(starts, rows, 0);
  const Value empty = filled(writer, Element::kInt64, {element_count(shape)}, -1);
  return reshape(node("ScatterElements", {empty, slots, column(2)}), shape);
}

}  // namespace

Rules gathering_rules() {
  return {
      {"gather", read_along_axis("Gather")},
      {"gatherElements", read_along_axis("GatherElements")},
      {"gatherND", [](const Step& s) { return node("GatherND", {s.held(), indices_of_slices(s)}); }},
      {"scatterElements",
       [](const Step& s) { return scatter(s, "ScatterElements", indices_along_axis(s), {{"axis", s.axis()}}); }},
      {"scatterND", [](const Step& s) { return scatter(s, "ScatterND", indices_of_slices(s), {}); }},
      {"topK", top_k},
      {"nonMaxSuppression", non_max_suppression},
  };
}

}  // namespace weft::onnx::exporter
