#include "formats/onnx/export/nodes.h"

#include <algorithm>
#include <map>
#include <span>
#include <utility>

#include "core/text.h"

namespace weft::onnx::exporter {
namespace {

using enum Element;

bool lacks_type(std::string_view op, Element type) {
  static const std::map<std::string_view, std::vector<Element>> kLacking = {
      {"CumSum", {kUint32, kUint64}},
      {"Identity", {kInt4, kUint4}},
      {"Pow", {kInt8, kUint8, kUint32, kUint64}},
      {"ReduceMax", {kUint32, kUint64}},
      {"ReduceMin", {kUint32, kUint64}},
      {"ReduceProd", {kUint32, kUint64}},
      {"ReduceSum", {kUint32, kUint64}},
      {"ReduceSumSquare", {kUint32, kUint64}},
      {"Reshape", {kInt4, kUint4}},
      {"Trilu", {kInt8, kUint8, kUint32, kUint64}},
      {"Where", {kBool, kInt8, kUint32, kUint64, kInt4, kUint4}},
  };
  const auto found = kLacking.find(op);
  return found != kLacking.end() && std::ranges::count(found->second, type) > 0;
}

/// Turns the order of uint64 values into that of the same bits as int64, and back.
Value flip_top_bit(const Value& x) { return x.type == kUint64 ? x + like(x, uint64_t{1} << 63U) : x; }

}  // namespace

Value node(std::string_view op, Values inputs, Attributes attributes) {
  const std::span<Value> data = std::span(inputs).subspan(op == "Where" ? 1 : 0);
  const Element type = data[0].type;
  if (!lacks_type(op, type)) return data[0].writer->add(op, inputs, {type}, std::move(attributes))[0];

  const bool compares = op == "ReduceMax" || op == "ReduceMin";
  for (Value& input : data) {
    if (input.type == type) input = compares ? sortable(input) : cast(input, kInt64);
  }
  const Value result = cast(node(op, inputs, std::move(attributes)), type);
  return compares ? flip_top_bit(result) : result;
}

Value test(std::string_view op, const Values& inputs) { return inputs[0].writer->add(op, inputs, {kBool})[0]; }

Value safe_divisor(const Value& b) {
  if (is_constant_where(b, [](Number n) { return n.as<int64_t>() != 0 && n.as<int64_t>() != -1; })) return b;
  // In an unsigned type, -1 saturates to 0.
  return where(test("Or", {test("Equal", {b, like(b, 0)}), test("Equal", {b, like(b, -1)})}), like(b, 1), b);
}

Value total_quotient(const Value& a, const Value& b) {
  const Value divisor = safe_divisor(b);
  // For both of the divisors that are replaced, the product is the answer.
  return divisor.id == b.id ? a / b : where(test("Equal", {divisor, b}), a / divisor, a * b);
}

Value cast(const Value& x, Element type) {
  if (!x || x.type == type) return x;
  if (is_packed(storage_of(type))) {
    // Fewer engines can cast to 4 bits than quantize.
    const Value values = cast(x, kFloat32);
    return x.writer->add("QuantizeLinear", {values, like(values, 1), x.writer->scalar(type, 0)}, {type})[0];
  }
  const auto code = static_cast<int64_t>(type);
  return x.writer->once(text("cast {} to {}", x.id, code),
                        [&] { return x.writer->add("Cast", {x}, {type}, {{"to", code}})[0]; });
}

Value sortable(const Value& x) { return x.type == kUint32 || x.type == kUint64 ? cast(flip_top_bit(x), kInt64) : x; }

bool is_constant_where(const Value& x, const std::function<bool(Number)>& accept) {
  if (!x.constant) return false;
  for (int64_t i = 0; i < x.constant->size(); ++i) {
    if (!accept(x.constant->at(i))) return false;
  }
  return true;
}

Value transpose(const Value& x, const Axes& permutation) {
  return std::ranges::is_sorted(permutation) ? x : node("Transpose", {x}, {{"perm", permutation}});
}

Value reshape(const Value& x, Shape shape) {
  const auto is_open = [](const Dim& size) { return size.constant().value_or(0) == 0; };
  const auto open = std::ranges::count_if(shape, is_open);
  if (open > 1) return node("Reshape", {x, x.writer->sizes(shape)}, {{"allowzero", 1}});
  // The other sizes imply this one, and a constant shape is what engines optimise best.
  std::ranges::replace_if(shape, is_open, -1);
  return node("Reshape", {x, x.writer->sizes(shape)});
}

Value squeeze(const Value& x, const Axes& axes) {
  return axes.empty() ? x : node("Squeeze", {x, x.writer->axes(axes)});
}

Value unsqueeze(const Value& x, const Axes& axes) {
  return axes.empty() ? x : node("Unsqueeze", {x, x.writer->axes(axes)});
}

Value concat(const Values& parts, int axis) {
  return parts.size() == 1 ? parts[0] : node("Concat", parts, {{"axis", axis}});
}

Value slice(const Value& x, const Axes& axes, const Shape& starts, const Shape& ends, const Shape& steps) {
  if (axes.empty()) return x;
  Writer& writer = *x.writer;
  return node("Slice", {x, writer.sizes(starts), writer.sizes(ends), writer.axes(axes), writer.sizes(steps)});
}

Value reverse(const Value& x, const Axes& axes) {
  const Shape backward(axes.size(), -1);
  return slice(x, axes, backward, Shape(axes.size(), -std::numeric_limits<int64_t>::max()), backward);
}

Values split(const Value& x, int axis, int64_t count) {
  return x.writer->add("Split", {x}, std::vector(count, x.type), {{"axis", axis}, {"num_outputs", count}});
}

Value pad(const Value& x, const Shape& before, const Shape& after, Number value) {
  const Shape both = concatenated(before, after);
  return both == Shape(both.size(), 0) ? x : node("Pad", {x, x.writer->sizes(both), like(x, value)});
}

Value filled(Writer& writer, Element type, const Shape& shape, Number value) {
  return node("Expand", {writer.scalar(type, value), writer.sizes(shape)});
}

Value iota(Writer& writer, const Dim& count) {
  return node("Range", {writer.size(0), writer.size(count), writer.size(1)});
}

}  // namespace weft::onnx::exporter
