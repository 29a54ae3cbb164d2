#include "formats/onnx/converters/formula.h"

#include "formats/onnx/converters/arranging.h"

namespace weft::onnx {
namespace {

Value value_of(Emitter& emitter, DataType type, const Term& term) {
  if (const auto* value = std::get_if<Value>(&term.held)) return emitter.cast(*value, type);
  if (const auto* size = std::get_if<Dim>(&term.held)) return emitter.sizes({type, {}}, {*size});
  return emitter.scalar(type, std::get<double>(term.held));
}

}  // namespace

Formula::Formula(Emitter& emitter, Value value) : Value(std::move(value)), emitter_(&emitter) {
  // Otherwise each element of a small table would become a dimension, with a formula of its own.
  if (!constant) elements.reset();
}

Formula::Formula(Emitter& emitter, DataType data_type, const Term& term)
    : Formula(emitter, value_of(emitter, data_type, term)) {}

Formula Formula::iota(Emitter& emitter, const Dim& count, DataType data_type) {
  return {emitter, data_type, count_up(emitter, count)};
}

Formula Formula::apply(std::string_view op, const Options& options) const {
  return {*emitter_, emitter_->call(op, {*this}, options)};
}

Formula Formula::with(std::string_view op, const Term& other) const {
  return {*emitter_, emitter_->call(op, {*this, like(other)})};
}

Formula Formula::where(const Value& condition, const Term& otherwise) const {
  return {*emitter_, emitter_->call("where", {condition, *this, like(otherwise)})};
}

Formula Formula::transposed(const Axes& order) const { return {*emitter_, permuted(*emitter_, *this, order)}; }

Formula Formula::moved(int from, int to) const { return {*emitter_, with_axis_moved(*emitter_, *this, from, to)}; }

Formula Formula::sliced(int axis, const Dim& start, const Dim& count, const Dim& step) const {
  if (step == 1) return {*emitter_, part_of(*emitter_, *this, axis, start, count)};
  Shape starts(rank(), 0);
  Shape spans = shape;
  Shape strides(rank(), 1);
  starts[axis] = start;
  spans[axis] = (count - 1) * step + 1;
  strides[axis] = step;
  return apply("slice", {{"starts", starts}, {"sizes", spans}, {"strides", strides}});
}

Formula Formula::item(int axis, const Dim& index) const {
  return sliced(axis, index, 1).reshaped(pick(shape, other_axes({axis}, rank())));
}

Formula Formula::framed(const Shape& offsets, const Shape& to) const {
  Shape before;
  Shape after;
  Shape starts;
  for (int axis = 0; axis < rank(); ++axis) {
    before.push_back(max(offsets[axis], 0));
    after.push_back(max(to[axis] - offsets[axis] - shape[axis], 0));
    starts.push_back(before[axis] - offsets[axis]);
  }
  const Shape none(rank(), 0);
  const Formula padded =
      before == none && after == none ? *this : apply("pad", {{"beginningPadding", before}, {"endingPadding", after}});
  return padded.shape == to ? padded : padded.apply("slice", {{"starts", starts}, {"sizes", to}});
}

Formula Formula::framed_along(int axis, const Dim& offset, const Dim& size) const {
  Shape offsets(rank(), 0);
  Shape to = shape;
  offsets[axis] = offset;
  to[axis] = size;
  return framed(offsets, to);
}

Formula Formula::gathered(int axis, const Value& indices) const {
  return {*emitter_, emitter_->call("gather", {*this, indices}, {{"axis", axis}})};
}

Formula Formula::position_of_largest(int axis) const {
  return apply("argMax", {{"axis", axis}, {"outputDataType", DataType::kInt64}});
}

}  // namespace weft::onnx
