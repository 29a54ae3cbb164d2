// Operators that give the same elements another shape or order, or repeat them.
#include <algorithm>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

/// The size that makes `known` hold as many elements as `input`.
Dim remaining_size(Shape input, const Shape& known) {
  // Common sizes cancel first, because a quotient of products of sums doesn't simplify.
  Dim divisor = 1;
  for (const Dim& size : known) {
    if (const auto same = std::ranges::find(input, size); same != input.end()) {
      input.erase(same);
    } else {
      divisor = divisor * size;
    }
  }
  return floor_div(element_count(input), divisor);
}

/// A new shape that is known only in the run, with its 0s and its -1 worked out there.
Shape resolve_in_run(Node& n, bool zero_copies) {
  const Value& x = n.input(0);
  Value shape = flattened(n, n.cast(n.input(1), DataType::kInt64));
  if (zero_copies) {
    Shape old = x.shape;
    old.resize(shape.shape[0].evaluate({}), 0);
    shape = n.call("where", {n.call_with("equal", shape, 0), size_vector(n, old), shape});
  }
  const Value open = n.call("div", {size_scalar(n, -element_count(x.shape)), n.call("reduceProduct", {shape})});
  return n.read_sizes(n.call("where", {n.call_with("equal", shape, -1), open, shape}));
}

Value reshape(Node& n) {
  const Value& x = n.input(0);
  Shape shape = n.sizes_input(1);
  if (std::ranges::count(shape, Dim(-1)) > 1) fail("the new shape {} has more than one -1", shape);
  const bool zero_copies = !n.flag("allowzero");
  const Shape resolved = n.input(1).elements ? shape : resolve_in_run(n, zero_copies);
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    if (!n.input(1).elements && !shape[axis].constant() && !provably_at_most(0, shape[axis])) {
      n.require(resolved[axis], Relation::kAtLeast, 0, text("size {} of the new shape", axis));
      shape[axis] = max(resolved[axis], 0);
    }
    if (zero_copies && shape[axis] == 0) shape[axis] = x.shape[normalize_axis(axis, x.rank())];
  }
  if (const auto open = std::ranges::find(shape, Dim(-1)); open != shape.end()) {
    *open = 1;
    *open = remaining_size(x.shape, shape);
  }
  return n.reshape(x, shape);
}

Value flatten(Node& n) {
  const Value& x = n.input(0);
  const int64_t given = n.integer("axis", 1);
  const int axis = given == x.rank() ? x.rank() : normalize_axis(given, x.rank());
  return n.reshape(x, {count_between(x.shape, 0, axis), count_between(x.shape, axis, x.rank())});
}

Value squeeze(Node& n) {
  const Value& x = n.input(0);
  if (const auto listed = RunTimeAxes::of(n, 1, x.rank())) {
    return n.reshape(x, read_counts(n, looked_up(n, size_vector(n, x.shape), listed->unlisted())));
  }
  Axes axes = normalize_axes(n.constant_list("axes", 1).value_or(Extents{}), x.rank());
  if (axes.empty()) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.shape[axis] == 1) axes.push_back(axis);
      if (x.shape[axis].constant()) continue;
      n.require(x.shape[axis], Relation::kAtLeast, 2, text("with no axes given the rank can't vary, so size {}", axis));
    }
  }
  for (const int axis : axes) n.require(x.shape[axis], Relation::kEquals, 1, text("the size of axis {}", axis));
  return n.reshape(x, pick(x.shape, other_axes(axes, x.rank())));
}

Value unsqueeze(Node& n) {
  const Value& x = n.input(0);
  const std::optional<Value> input = n.optional_input(1);
  const Dim count = input ? element_count(input->shape) : std::ssize(n.required<Extents>("axes"));
  n.require(x.rank() + known_size(count, "the number of axes"), Relation::kAtMost, kMaxRank, "the result's rank");
  const int rank = x.rank() + static_cast<int>(count.evaluate({}));
  if (const auto listed = RunTimeAxes::of(n, 1, rank)) {
    const Arguments operands = {size_vector(n, Shape(rank, 1)), listed->unlisted(), size_vector(n, x.shape)};
    return n.reshape(x, read_counts(n, n.call("scatterElements", operands)));
  }
  const Axes kept = other_axes(normalize_axes(n.constant_list("axes", 1).value_or(Extents{}), rank), rank);
  Shape shape(rank, 1);
  for (int axis = 0; axis < x.rank(); ++axis) shape[kept[axis]] = x.shape[axis];
  return n.reshape(x, shape);
}

Value transpose(Node& n) {
  const Value& x = n.input(0);
  const std::optional<Extents> order = n.attribute<Extents>("perm");
  if (!order) return n.call("transpose", {x});
  return n.call("transpose", {x}, {{"permutation", to_option(normalize_axes(*order, x.rank()))}});
}

/// Unlike WebNN's, it broadcasts both ways.
Value expand(Node& n) {
  const Value& x = n.input(0);
  Shape shape = n.sizes_input(1);
  if (std::ssize(shape) < x.rank()) shape.insert(shape.begin(), x.rank() - shape.size(), 1);
  for (int axis = 0; axis < x.rank(); ++axis) {
    Dim& size = shape[shape.size() - x.rank() + axis];
    const Dim result = broadcast(x.shape[axis], size);
    n.require(size, Relation::kBroadcastsTo, result, text("the new size of axis {}", axis));
    size = result;
  }
  return n.expand(x, shape);
}

/// Each repeated axis is a broadcast, which unlike WebNN's tile allows a symbolic count.
Value tile(Node& n) {
  Value x = n.input(0);
  const Shape counts = n.sizes_input(1);
  n.require(std::ssize(counts), Relation::kEquals, x.rank(), "the number of repeats");
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (counts[axis] == 1) continue;
    const Dim outer = count_between(x.shape, 0, axis);
    const Dim inner = count_between(x.shape, axis, x.rank());
    Shape shape = x.shape;
    shape[axis] = shape[axis] * counts[axis];
    x = n.reshape(n.expand(n.reshape(x, {outer, 1, inner}), {outer, counts[axis], inner}), shape);
  }
  return x;
}

Value rearrange(Node& n, const Shape& split, const Axes& order, const Shape& merged) {
  return n.reshape(n.call("transpose", {n.reshape(n.input(0), split)}, {{"permutation", to_option(order)}}), merged);
}

Value depth_to_space(Node& n) {
  check_rank(n.input(0), {4, 4}, "the input");
  const Shape& in = n.input(0).shape;
  const Dim block = n.required<int64_t>("blocksize");
  const Dim depth = floor_div(in[1], block * block);
  const Shape out = {in[0], depth, in[2] * block, in[3] * block};
  if (n.choice("mode", {"DCR", "CRD"}) == "DCR") {
    return rearrange(n, {in[0], block, block, depth, in[2], in[3]}, {0, 3, 4, 1, 5, 2}, out);
  }
  return rearrange(n, {in[0], depth, block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3}, out);
}

Value space_to_depth(Node& n) {
  check_rank(n.input(0), {4, 4}, "the input");
  const Shape& in = n.input(0).shape;
  const Dim block = n.required<int64_t>("blocksize");
  const Shape out = {in[0], in[1] * block * block, floor_div(in[2], block), floor_div(in[3], block)};
  const Axes order = n.choice("mode", {"DCR", "CRD"}) == "DCR" ? Axes{0, 3, 5, 1, 2, 4} : Axes{0, 1, 3, 5, 2, 4};
  return rearrange(n, {in[0], in[1], out[2], block, out[3], block}, order, out);
}

}  // namespace

Converters reshaping_converters() {
  Converters converters = {
      {"DepthToSpace", depth_to_space}, {"Expand", expand},   {"Flatten", flatten}, {"Reshape", reshape},
      {"SpaceToDepth", space_to_depth}, {"Squeeze", squeeze}, {"Tile", tile},       {"Transpose", transpose},
      {"Unsqueeze", unsqueeze},
  };
  for (auto& [name, converter] : converters) converter = keeping_bool(converter);
  return converters;
}

}  // namespace weft::onnx
