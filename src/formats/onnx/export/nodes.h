// Functions that add nodes, so that a rule reads like its formula.
#pragma once

#include <limits>
#include <string_view>

#include "formats/onnx/export/writer.h"

namespace weft::onnx::exporter {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// A node whose one result has the type of its data. Where ONNX or ONNX Runtime lacks the operator for that type, the
/// data passes through int64.
Value node(std::string_view op, Values inputs, Attributes attributes = {});
/// A node whose result is bool.
Value test(std::string_view op, const Values& inputs);

/// A scalar of the type of `x`.
inline Value like(const Value& x, Number number) { return x.writer->scalar(x.type, number); }

inline Value operator+(const Value& a, const Value& b) { return node("Add", {a, b}); }
inline Value operator-(const Value& a, const Value& b) { return node("Sub", {a, b}); }
inline Value operator*(const Value& a, const Value& b) { return node("Mul", {a, b}); }
inline Value operator/(const Value& a, const Value& b) { return node("Div", {a, b}); }
inline Value where(const Value& condition, const Value& a, const Value& b) { return node("Where", {condition, a, b}); }
inline Value clip(const Value& x, Number low, Number high) { return node("Clip", {x, like(x, low), like(x, high)}); }
/// An integer divisor, with 1 in place of 0 and -1, which may trap.
Value safe_divisor(const Value& b);
/// Truncating division of integers that never traps: a / 0 is 0, and a / -1 wraps.
Value total_quotient(const Value& a, const Value& b);

/// ONNX's Cast, which is undefined for a float that an integer can't hold. A value that is left out stays so.
Value cast(const Value& x, Element type);
/// float16 becomes float32.
inline Value widen(const Value& x) { return x.type == Element::kFloat16 ? cast(x, Element::kFloat32) : x; }
/// Values in the same order as those of `x`, in a type that every engine can sort and search.
Value sortable(const Value& x);
/// Whether `x` is a constant, and each of its elements passes `accept`.
bool is_constant_where(const Value& x, const std::function<bool(Number)>& accept);

Value transpose(const Value& x, const Axes& permutation);
Value reshape(const Value& x, Shape shape);
Value squeeze(const Value& x, const Axes& axes);
Value unsqueeze(const Value& x, const Axes& axes);
Value concat(const Values& parts, int axis);
inline Value gather(const Value& x, const Value& indices, int axis) {
  return node("Gather", {x, indices}, {{"axis", axis}});
}
Value slice(const Value& x, const Axes& axes, const Shape& starts, const Shape& ends, const Shape& steps);
Value reverse(const Value& x, const Axes& axes);
/// Equal parts.
Values split(const Value& x, int axis, int64_t count);
/// Pads with a constant.
Value pad(const Value& x, const Shape& before, const Shape& after, Number value);
Value filled(Writer& writer, Element type, const Shape& shape, Number value);
/// 0, 1, ..., count - 1, as int64.
Value iota(Writer& writer, const Dim& count);

}  // namespace weft::onnx::exporter
