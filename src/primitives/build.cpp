#include "primitives/build.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace weft::prim {
namespace {

Shape with_leading_ones(const Shape& shape, size_t rank) { return concatenated(Shape(rank - shape.size(), 1), shape); }

Value apply(Opcode opcode, DataType type, Values operands) {
  Shape shape;
  for (const Value& operand : operands) shape = broadcast_shapes(shape, operand->shape());
  Expression expression;
  for (int i = 0; i < std::ssize(operands); ++i) {
    operands[i] = with_rank(operands[i], static_cast<int>(shape.size()));
    expression.push_back({.opcode = Opcode::kOperand, .type = operands[i]->type(), .operand = i});
  }
  expression.push_back({.opcode = opcode, .type = type, .arguments = {0, 1, 2}});
  return make(Map{std::move(expression)}, std::move(operands), {type, std::move(shape)});
}

/// A primitive that computes in the working type of its inputs.
Value widened(Primitive primitive, Values inputs, Shape shape) {
  const DataType type = inputs[0]->type();
  std::ranges::transform(inputs, inputs.begin(), widen);
  return cast(make(std::move(primitive), std::move(inputs), {working_type(type), std::move(shape)}), type);
}

/// Applies a primitive that works along the last axis to `axes` taken together.
Value along(const Axes& axes, Primitive primitive, const Value& x) {
  const Axes kept = other_axes(axes, x->rank());
  const Axes order = concatenated(kept, other_axes(kept, x->rank()));
  const Shape rows = concatenated(pick(x->shape(), kept), {element_count(pick(x->shape(), axes))});
  const Value result = widened(std::move(primitive), {reshape(transpose(x, order), rows)}, rows);
  return transpose(reshape(result, pick(x->shape(), order)), inverse(order));
}

}  // namespace

DataType working_type(DataType type) {
  if (is_float(type)) return DataType::kFloat32;
  return byte_size(type) == 1 ? DataType::kInt32 : type;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  const size_t rank = std::max(a.size(), b.size());
  Shape shape = with_leading_ones(a, rank);
  std::ranges::transform(shape, with_leading_ones(b, rank), shape.begin(),
                         [](const Dim& x, const Dim& y) { return broadcast(x, y); });
  return shape;
}

Value constant(Tensor tensor) {
  Descriptor descriptor = tensor.descriptor();
  return make(Constant{std::move(tensor)}, {}, std::move(descriptor));
}

Value literal(DataType type, Number value) { return constant(Tensor::scalar(type, value)); }

Value measure(const Dim& dim) { return reshape(measure(Shape{dim}), {}); }

Value measure(const Shape& dims) { return make(Measure{dims}, {}, {DataType::kInt64, {std::ssize(dims)}}); }

Value iota(const Dim& count) { return make(Iota{}, {}, {DataType::kInt64, {count}}); }

Value reshape(const Value& x, Shape shape) {
  if (shape == x->shape()) return x;
  if (x->is<Reshape>()) return reshape(x->input(), std::move(shape));
  return make(Reshape{}, {x}, {x->type(), std::move(shape)});
}

Value with_rank(const Value& x, int rank) { return reshape(x, with_leading_ones(x->shape(), rank)); }

Value expand(const Value& x, Shape shape) {
  Value ranked = with_rank(x, static_cast<int>(shape.size()));
  if (shape == ranked->shape()) return ranked;
  return make(Expand{}, {ranked}, {x->type(), std::move(shape)});
}

Value transpose(const Value& x, const Axes& permutation) {
  if (std::ranges::is_sorted(permutation)) return x;
  if (const auto* inner = x->as<Transpose>()) return transpose(x->input(), pick(inner->permutation, permutation));
  return make(Transpose{permutation}, {x}, {x->type(), pick(x->shape(), permutation)});
}

Value slice(const Value& x, Shape starts, Extents steps, Shape shape) {
  if (shape == x->shape() && starts == Shape(shape.size(), 0) && steps == Extents(shape.size(), 1)) return x;
  return make(Slice{std::move(starts), std::move(steps)}, {x}, {x->type(), std::move(shape)});
}

Value slice_axis(const Value& x, int axis, const Dim& start, const Dim& size, int64_t step) {
  Shape starts(x->rank(), 0);
  Extents steps(x->rank(), 1);
  Shape shape = x->shape();
  starts[axis] = start;
  steps[axis] = step;
  shape[axis] = size;
  return slice(x, std::move(starts), std::move(steps), std::move(shape));
}

Value concat(Values parts, int axis) {
  if (parts.size() == 1) return parts[0];
  Descriptor result = parts[0]->descriptor();
  result.shape[axis] = 0;
  for (const Value& part : parts) result.shape[axis] = result.shape[axis] + part->shape()[axis];
  return make(Concat{axis}, std::move(parts), std::move(result));
}

Value pad(const Value& x, Shape before, const Shape& after, Number value) {
  Shape shape = x->shape();
  for (int axis = 0; axis < x->rank(); ++axis) shape[axis] = before[axis] + shape[axis] + after[axis];
  if (shape == x->shape()) return x;
  return make(Pad{std::move(before), value.rounded_to(x->type())}, {x}, {x->type(), std::move(shape)});
}

Value map(Opcode opcode, Values operands) {
  ensure(arity(opcode) == std::ssize(operands), "an opcode is given as many operands as it takes");
  const DataType type = is_comparison(opcode) ? DataType::kUint8 : operands.back()->type();
  return apply(opcode, type, std::move(operands));
}

Value cast(const Value& x, DataType type) {
  return x->type() == DataType::kFloat32 && type == DataType::kFloat16 ? apply(Opcode::kNarrow, type, {x})
                                                                       : convert(x, type);
}

Value convert(const Value& x, DataType type) { return x->type() == type ? x : apply(Opcode::kCast, type, {x}); }

Value quantize(const Value& x, const Value& scale, const Value& zero_point) {
  return apply(Opcode::kQuantize, zero_point->type(), {widen(x), widen(scale), cast(zero_point, DataType::kFloat32)});
}

Value bit_cast(const Value& x, DataType type) {
  return is_float(x->type()) == is_float(type) ? cast(x, type) : apply(Opcode::kBitCast, type, {x});
}

Value reduce(Reduction reduction, const Value& x, Axes axes) {
  if (axes.empty()) return x;
  std::ranges::sort(axes);
  Shape shape = x->shape();
  for (const int axis : axes) shape[axis] = 1;
  if (reduction == Reduction::kArgMin || reduction == Reduction::kArgMax) {
    return make(Reduce{reduction, std::move(axes)}, {widen(x)}, {DataType::kInt64, std::move(shape)});
  }
  return widened(Reduce{reduction, std::move(axes)}, {x}, std::move(shape));
}

Value gather(const Value& x, const Value& indices, int axis, std::string error_place) {
  Shape shape = x->shape();
  shape.insert(shape.erase(shape.begin() + axis), indices->shape().begin(), indices->shape().end());
  return make(Gather{axis, std::move(error_place)}, {x, cast(indices, DataType::kInt64)},
              {x->type(), std::move(shape)});
}

Value resolve_indices(const Value& indices, const Dim& extent, std::string error_place) {
  if (!error_place.empty()) return gather(iota(extent), indices, 0, std::move(error_place));
  const Value size = measure(extent);
  const Value index = cast(indices, DataType::kInt64);
  return minimum(maximum(where(map(Opcode::kLess, index, 0.0), index + size, index), 0.0), size - 1);
}

Value scatter(const Value& x, const Value& indices, const Value& updates, std::optional<Opcode> combine) {
  if (!combine) return make(Scatter{}, {x, indices, updates}, x->descriptor());
  const Descriptor result = {working_type(x->type()), x->shape()};
  return cast(make(Scatter{combine}, {widen(x), indices, widen(updates)}, result), x->type());
}

Value scan(const Value& x, int axis) { return widened(Scan{axis}, {x}, x->shape()); }

Value top_positions(const Value& x, const Dim& k, bool largest) {
  return make(TopPositions{largest}, {widen(x)}, {DataType::kInt64, {x->shape()[0], k}});
}

Value interpolate(const Value& x, int axis, const Value& positions, const Value& weights, bool takes_largest) {
  Descriptor result = x->descriptor();
  result.shape[axis] = positions->shape()[0];
  return make(Interpolate{axis, takes_largest}, {x, positions, weights}, std::move(result));
}

Value fourier(const Value& x, bool inverse) { return widened(Fourier{inverse}, {x}, x->shape()); }

Value recur(const Value& initial, const Value& sequence, Values shared, const RecurrenceStep& step) {
  Values inputs = {initial, sequence};
  for (Value& value : shared) {
    if (!value || value->is_fixed()) continue;  // the body reads constants itself, so that it can pack them once
    inputs.push_back(value);
    value = make(Input{inputs.size() - 1}, {}, value->descriptor());
  }
  const Shape& items = sequence->shape();
  const Value body = step(make(Input{0}, {}, initial->descriptor()),
                          make(Input{1}, {}, {sequence->type(), {items.begin() + 1, items.end()}}), shared);
  ensure(body->type() == initial->type(), "a recurrence keeps the type of its state");
  return make(Recurrence{reshape(body, initial->shape())}, std::move(inputs),
              {initial->type(), concatenated({items[0]}, initial->shape())});
}

Value matmul(const Value& a, const Value& b) {
  const auto batch = [](const Value& x) { return Shape(x->shape().begin(), x->shape().end() - 2); };
  Shape shape = concatenated(broadcast_shapes(batch(a), batch(b)), {a->shape()[a->rank() - 2], b->shape().back()});
  const int rank = std::max(a->rank(), b->rank());
  return widened(MatMul{}, {with_rank(a, rank), with_rank(b, rank)}, std::move(shape));
}

Value conv(const Value& x, const Value& filter, const Window& window, int64_t groups, const Dim& output_height,
           const Dim& output_width) {
  return widened(Conv{window, groups}, {x, filter}, {x->shape()[0], output_height, output_width, filter->shape()[3]});
}

Value pool(Reduction reduction, const Value& x, const Window& window, const Dim& output_height,
           const Dim& output_width) {
  return widened(Pool{reduction, window}, {x}, {x->shape()[0], output_height, output_width, x->shape()[3]});
}

Value softmax(const Value& x, int axis) { return along({axis}, Softmax{}, x); }

Value normalize(const Value& x, const Axes& axes, double epsilon) { return along(axes, Normalize{epsilon}, x); }

}  // namespace weft::prim
