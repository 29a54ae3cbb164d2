// Arithmetic for converters that compute a lot: `(x - floor(x)) * 2` makes three calls.
#pragma once

#include <concepts>
#include <string_view>
#include <utility>
#include <variant>

#include "formats/onnx/emitter.h"

namespace weft::onnx {

/// A value, or a number or size that takes the type of the Formula beside it.
struct Term {
  Term(Value value) : held(std::move(value)) {}
  Term(Dim size) : held(std::move(size)) {}
  Term(std::integral auto number) : held(Dim(number)) {}
  Term(double number) : held(number) {}

  std::variant<Value, Dim, double> held;
};

/// A value that knows its emitter.
class Formula : public Value {
 public:
  Formula(Emitter& emitter, Value value);
  /// A scalar, unless `term` is a value, which is cast.
  Formula(Emitter& emitter, DataType data_type, const Term& term);
  /// 0, 1, 2, ...
  static Formula iota(Emitter& emitter, const Dim& count, DataType data_type = DataType::kInt64);

  [[nodiscard]] Emitter& emitter() const { return *emitter_; }
  /// `term` with this one's type.
  [[nodiscard]] Formula like(const Term& term) const { return {*emitter_, type, term}; }
  [[nodiscard]] Formula apply(std::string_view op, const Options& options = {}) const;
  [[nodiscard]] Formula with(std::string_view op, const Term& other) const;

  Formula operator+(const Term& other) const { return with("add", other); }
  Formula operator-(const Term& other) const { return with("sub", other); }
  Formula operator*(const Term& other) const { return with("mul", other); }
  Formula operator/(const Term& other) const { return with("div", other); }
  Formula operator<(const Term& other) const { return with("lesser", other); }
  Formula operator>(const Term& other) const { return with("greater", other); }
  [[nodiscard]] Formula equals(const Term& other) const { return with("equal", other); }
  [[nodiscard]] Formula at_least(const Term& other) const { return with("max", other); }
  [[nodiscard]] Formula at_most(const Term& other) const { return with("min", other); }
  [[nodiscard]] Formula clamped(const Term& low, const Term& high) const { return at_least(low).at_most(high); }
  friend Formula floor(const Formula& x) { return x.apply("floor"); }
  friend Formula ceil(const Formula& x) { return x.apply("ceil"); }
  friend Formula abs(const Formula& x) { return x.apply("abs"); }
  /// This where `condition` holds, and `otherwise` elsewhere.
  [[nodiscard]] Formula where(const Value& condition, const Term& otherwise) const;

  [[nodiscard]] Formula as(DataType data_type) const { return {*emitter_, data_type, *this}; }
  [[nodiscard]] Formula as_float() const { return as(DataType::kFloat32); }
  [[nodiscard]] Formula as_index() const { return as(DataType::kInt64); }

  [[nodiscard]] Formula reshaped(const Shape& to) const { return {*emitter_, emitter_->reshape(*this, to)}; }
  [[nodiscard]] Formula expanded(const Shape& to) const { return {*emitter_, emitter_->expand(*this, to)}; }
  /// With `count` more axes of size 1 at the end.
  [[nodiscard]] Formula followed_by(int count) const { return reshaped(concatenated(shape, Shape(count, 1))); }
  [[nodiscard]] Formula transposed(const Axes& order) const;
  /// The axis `from` becomes the axis `to`, and the others keep their order.
  [[nodiscard]] Formula moved(int from, int to) const;
  /// `count` elements of an axis, `step` apart.
  [[nodiscard]] Formula sliced(int axis, const Dim& start, const Dim& count, const Dim& step = 1) const;
  /// Position `index` of an axis, which is dropped.
  [[nodiscard]] Formula item(int axis, const Dim& index) const;
  /// Cropped or padded with zeros to the shape `to`, with the first element at `offsets`, which may be negative.
  [[nodiscard]] Formula framed(const Shape& offsets, const Shape& to) const;
  /// The same on one axis.
  [[nodiscard]] Formula framed_along(int axis, const Dim& offset, const Dim& size) const;
  [[nodiscard]] Formula gathered(int axis, const Value& indices) const;
  /// The axis is dropped.
  [[nodiscard]] Formula reduced(std::string_view op, int axis) const { return apply(op, {{"axes", Shape{axis}}}); }
  /// Where along an axis the first of the largest elements lies.
  [[nodiscard]] Formula position_of_largest(int axis) const;

 private:
  Emitter* emitter_;
};

}  // namespace weft::onnx
