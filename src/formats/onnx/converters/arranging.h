// Short spellings of the calls that move elements about.
#pragma once

#include <string_view>

#include "formats/onnx/node.h"

namespace weft::onnx {

inline Value permuted(Emitter& n, const Value& x, const Axes& order) {
  return order == axis_range(0, x.rank()) ? x : n.call("transpose", {x}, {{"permutation", to_option(order)}});
}

/// With the last two axes swapped.
inline Value transposed(Emitter& n, const Value& x) {
  return permuted(n, x, concatenated(axis_range(0, x.rank() - 2), {x.rank() - 1, x.rank() - 2}));
}

/// The axis `from` becomes the axis `to`, and the others keep their order.
inline Value with_axis_moved(Emitter& n, const Value& x, int from, int to) {
  Axes order = other_axes({from}, x.rank());
  order.insert(order.begin() + to, from);
  return permuted(n, x, order);
}

/// `size` elements from `start` along one axis.
inline Value part_of(Emitter& n, const Value& x, int axis, const Dim& start, const Dim& size) {
  Shape starts(x.rank(), 0);
  Shape sizes = x.shape;
  starts[axis] = start;
  sizes[axis] = size;
  return start == 0 && sizes == x.shape ? x : n.call("slice", {x}, {{"starts", starts}, {"sizes", sizes}});
}

/// With `value` appended along one axis until that has `size` elements.
inline Value padded_to(Emitter& n, const Value& x, int axis, const Dim& size, Number value = 0) {
  if (x.shape[axis] == size) return x;
  n.require(x.shape[axis], Relation::kAtMost, size, text("the size of axis {} of {}", axis, x.shape));
  Shape after(x.rank(), 0);
  after[axis] = size - x.shape[axis];
  return n.call("pad", {x}, {{"beginningPadding", Shape(x.rank(), 0)}, {"endingPadding", after}, {"value", value}});
}

/// 0, 1, ..., count - 1 as int64, along the first of `rank` axes, so that it broadcasts to the rank-th from the end.
inline Value count_up(Emitter& n, const Dim& count, int rank = 1) {
  return n.reshape(n.call("iota", {}, {{"count", Shape{count}}}), concatenated({count}, Shape(rank - 1, 1)));
}

inline Value size_scalar(Emitter& n, const Dim& size) { return n.sizes({DataType::kInt64, {}}, {size}); }

/// Refuses an index that is out of range.
inline Value looked_up(Emitter& n, const Value& table, const Value& indices, int axis = 0) {
  return n.call("gather", {table, indices}, {{"axis", axis}, {"outOfRange", "error"}});
}

/// Requires that `x` has `shape`, whose sizes it may spell differently.
inline Value conformed(Emitter& n, const Value& x, const Shape& shape, std::string_view name) {
  const int rank = static_cast<int>(shape.size());
  check_rank(x, {rank, rank}, name);
  for (int axis = 0; axis < rank; ++axis) {
    n.require(x.shape[axis], Relation::kEquals, shape[axis], text("size {} of {}", axis, name));
  }
  return n.reshape(x, shape);
}

/// float16 as float32. Anything else stays, for the next call to accept or refuse.
inline Value widened(Emitter& n, const Value& x) { return is_float(x.type) ? n.cast(x, DataType::kFloat32) : x; }

/// An attribute that counts something, of which there is at least one.
inline int64_t positive_attribute(Node& n, std::string_view name) {
  const auto count = n.required<int64_t>(name);
  if (count < 1) fail("{} is {}, but must be at least 1", name, count);
  return count;
}

/// For optional inputs whose meaning the converter doesn't implement.
inline void refuse_input(const Node& n, size_t index, std::string_view name) {
  if (n.optional_input(index)) fail(ErrorCode::kNotSupported, "the input {} is not supported", name);
}

}  // namespace weft::onnx
