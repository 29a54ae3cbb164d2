// Makes primitive nodes, for lowerings and passes. Arguments are assumed valid: the operator's shape rule has run.
//
// Views that change nothing return their input, and views of views merge. Any data type is welcome: where a primitive
// computes in fewer types, the casts to and from a wider one are added here.
#pragma once

#include <functional>
#include <optional>
#include <string>

#include "primitives/node.h"

namespace weft::prim {

Value constant(Tensor tensor);
/// A scalar.
Value literal(DataType type, Number value);
/// An int64 scalar.
Value measure(const Dim& dim);
/// An int64 vector.
Value measure(const Shape& dims);
Value iota(const Dim& count);

Value reshape(const Value& x, Shape shape);
/// Adds leading axes of size 1.
Value with_rank(const Value& x, int rank);
/// Broadcasts to `shape`, whose rank may be higher.
Value expand(const Value& x, Shape shape);
Value transpose(const Value& x, const Axes& permutation);
/// Element i of an axis is x[start + i * step], for i below the size in `shape`.
Value slice(const Value& x, Shape starts, Extents steps, Shape shape);
/// The same on one axis.
Value slice_axis(const Value& x, int axis, const Dim& start, const Dim& size, int64_t step = 1);

Value concat(Values parts, int axis);
Value pad(const Value& x, Shape before, const Shape& after, Number value);

/// One opcode, other than a cast, on operands that broadcast as in NumPy.
Value map(Opcode opcode, Values operands);
/// A float32 that goes to float16 and back may come out as it went in.
Value cast(const Value& x, DataType type);
/// A cast that always rounds.
Value convert(const Value& x, DataType type);
/// Opcode::kQuantize, to the type of `zero_point`.
Value quantize(const Value& x, const Value& scale, const Value& zero_point);
/// To a type of the same size.
Value bit_cast(const Value& x, DataType type);

/// Reduced axes stay, with size 1. They may come in any order; kArgMin and kArgMax take exactly one.
Value reduce(Reduction reduction, const Value& x, Axes axes);
/// The result has the axes of `indices` (int32, uint32 or int64) in place of `axis`.
Value gather(const Value& x, const Value& indices, int axis, std::string error_place = {});
/// Indices as int64 within [0, extent), by Gather's rules for those that aren't.
Value resolve_indices(const Value& indices, const Dim& extent, std::string error_place = {});
/// Shapes are as for Scatter, Scan and Interpolate.
Value scatter(const Value& x, const Value& indices, const Value& updates, std::optional<Opcode> combine = std::nullopt);
Value scan(const Value& x, int axis);
/// `x` is a matrix.
Value top_positions(const Value& x, const Dim& k, bool largest);
/// `x` and `weights` are float32.
Value interpolate(const Value& x, int axis, const Value& positions, const Value& weights, bool takes_largest = false);
Value fourier(const Value& x, bool inverse);
/// Both have rank 2 or more; leading axes broadcast.
Value matmul(const Value& a, const Value& b);
/// Layouts are as for Conv and Pool.
Value conv(const Value& x, const Value& filter, const Window& window, int64_t groups, const Dim& output_height,
           const Dim& output_width);
Value pool(Reduction reduction, const Value& x, const Window& window, const Dim& output_height,
           const Dim& output_width);
Value softmax(const Value& x, int axis);
Value normalize(const Value& x, const Axes& axes, double epsilon);

/// Gives the next state. It may read only its arguments and constants; `shared` stands for recur's argument of that
/// name.
using RecurrenceStep = std::function<Value(const Value& state, const Value& item, const Values& shared)>;
/// The state after each item of `sequence`'s first axis, stacked. Null values in `shared` stay null.
Value recur(const Value& initial, const Value& sequence, Values shared, const RecurrenceStep& step);

/// A value, or a number that takes the type of the value on the other side.
class Term {
 public:
  Term(Value value) : value_(std::move(value)) {}
  Term(Number number) : number_(number) {}
  Term(double number) : number_(number) {}

  [[nodiscard]] Value beside(const Term& other) const {
    return value_ ? value_ : literal(other.value_->type(), number_);
  }

 private:
  Value value_;
  Number number_;
};

inline Value map(Opcode opcode, const Term& a, const Term& b) { return map(opcode, {a.beside(b), b.beside(a)}); }
inline Value operator+(const Term& a, const Term& b) { return map(Opcode::kAdd, a, b); }
inline Value operator-(const Term& a, const Term& b) { return map(Opcode::kSub, a, b); }
inline Value operator*(const Term& a, const Term& b) { return map(Opcode::kMul, a, b); }
inline Value operator/(const Term& a, const Term& b) { return map(Opcode::kDiv, a, b); }
inline Value minimum(const Term& a, const Term& b) { return map(Opcode::kMin, a, b); }
inline Value maximum(const Term& a, const Term& b) { return map(Opcode::kMax, a, b); }
inline Value where(const Value& condition, const Term& yes, const Term& no) {
  return map(Opcode::kWhere, {condition, yes.beside(no), no.beside(yes)});
}

/// The type that arithmetic on `type` is done in: float32 for float16, int32 for 8 bits, and otherwise itself.
DataType working_type(DataType type);
/// Casts to the working type. A lowering of several steps starts with this, so that it rounds only once.
inline Value widen(const Value& x) { return cast(x, working_type(x->type())); }

/// The shape that two shapes broadcast to, provided that they do.
Shape broadcast_shapes(const Shape& a, const Shape& b);

}  // namespace weft::prim
