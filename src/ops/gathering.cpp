// Operators that read or write elements at positions that an operand gives.
#include <optional>
#include <string>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Opcode;
using prim::Value;
using prim::Values;

constexpr TypeSet kIndexTypes = {DataType::kInt32, DataType::kUint32, DataType::kInt64};

Shape leading(const Shape& shape, int64_t count) { return {shape.begin(), shape.begin() + count}; }

Shape trailing(const Shape& shape, int64_t first) { return {shape.begin() + first, shape.end()}; }

/// An empty axis leaves nothing to clamp an index to.
void require_indexable(Check& check, int axis) {
  check.require(check.input().shape[axis], Relation::kAtLeast, min(element_count(check.operand("indices").shape), 1),
                "dimension {} of input, which is indexed,", axis);
}

std::string error_place(const Call& call) { return call.choice("outOfRange") == "clamp" ? "" : call.place(); }

Descriptors infer_gather(Check& check) {
  const int axis = check.axis();
  const auto& [type, shape] = check.input();
  require_indexable(check, axis);
  return {{type, concatenated(concatenated(leading(shape, axis), check.operand("indices").shape),
                              trailing(shape, axis + 1))}};
}

Values lower_gather(const Lowering& call) {
  return {gather(call.input(), call.operand("indices"), call.axis(), error_place(call))};
}

// The other operators come in pairs, a gather and a scatter, that select the same elements. Each pair has a function
// that checks the indices and gives the shape of what they select, and one that turns them into a Selection.

/// The input as a matrix, and the rows of it that the indices select.
struct Selection {
  Value matrix;
  Value rows;
};

Shape check_elements(Check& check) {
  const int axis = check.axis();
  const Descriptor& indices = check.operand("indices");
  Shape shape = check.input().shape;
  if (indices.rank() != check.input().rank()) {
    fail("indices has the shape {}, but must have the input's rank, {}", indices.shape, shape.size());
  }
  shape[axis] = indices.shape[axis];
  check.require_shape("indices", shape);
  require_indexable(check, axis);
  return shape;
}

Selection select_elements(const Lowering& call) {
  const Shape& shape = call.input()->shape();
  const int axis = call.axis();
  const Dim outer = element_count(leading(shape, axis));
  const Dim inner = element_count(trailing(shape, axis + 1));
  const Dim& count = call.operand("indices")->shape()[axis];
  const Value index =
      resolve_indices(reshape(call.operand("indices"), {outer, count, inner}), shape[axis], error_place(call));
  const Value first = reshape(prim::iota(outer), {outer, 1, 1}) * prim::measure(shape[axis]);
  const Value position = inner == 1 ? first + index : (first + index) * prim::measure(inner) + prim::iota(inner);
  return {reshape(call.input(), {element_count(shape), 1}), reshape(position, {outer * count * inner})};
}

Shape check_slices(Check& check) {
  const Descriptor& indices = check.operand("indices");
  const int64_t coordinates = fixed_sizes({indices.shape.back()}, "the last dimension of indices")[0];
  if (coordinates < 1 || coordinates > check.input().rank()) {
    fail("indices has the shape {}, but its last dimension must be from 1 to the input's rank, {}", indices.shape,
         check.input().rank());
  }
  for (int axis = 0; axis < coordinates; ++axis) require_indexable(check, axis);
  return concatenated(leading(indices.shape, indices.rank() - 1), trailing(check.input().shape, coordinates));
}

Selection select_slices(const Lowering& call) {
  const Shape& shape = call.input()->shape();
  const Value& indices = call.operand("indices");
  const int last = indices->rank() - 1;
  const int64_t coordinates = indices->shape()[last].evaluate({});
  Value row;
  for (int axis = 0; axis < coordinates; ++axis) {
    const Value index = resolve_indices(slice_axis(indices, last, axis, 1), shape[axis], error_place(call));
    row = row ? row * prim::measure(shape[axis]) + index : index;
  }
  const Shape matrix = {element_count(leading(shape, coordinates)), element_count(trailing(shape, coordinates))};
  return {reshape(call.input(), matrix), reshape(row, {element_count(row->shape())})};
}

template <Shape (*kCheck)(Check&)>
Descriptors infer_read(Check& check) {
  return {{check.input().type, kCheck(check)}};
}

template <Selection (*kSelect)(const Lowering&)>
Values lower_read(const Lowering& call) {
  const auto [matrix, rows] = kSelect(call);
  return {reshape(gather(matrix, rows, 0), call.result().shape)};
}

template <Shape (*kCheck)(Check&)>
Descriptors infer_write(Check& check) {
  check.require_shape("updates", kCheck(check));
  return like_input(check);
}

std::optional<Opcode> combiner(std::string_view reduction) {
  if (reduction == "add") return Opcode::kAdd;
  if (reduction == "mul") return Opcode::kMul;
  if (reduction == "min") return Opcode::kMin;
  if (reduction == "max") return Opcode::kMax;
  return std::nullopt;
}

template <Selection (*kSelect)(const Lowering&)>
Values lower_write(const Lowering& call) {
  const auto [matrix, rows] = kSelect(call);
  const Value updates = reshape(call.operand("updates"), {rows->shape()[0], matrix->shape()[1]});
  return {reshape(scatter(matrix, rows, updates, combiner(call.choice("reduction"))), call.result().shape)};
}

OptionSpec extension(OptionSpec spec) {
  spec.extension = true;
  return spec;
}

}  // namespace

void add_gathering(Table& table) {
  const OperandSpec input = {"input", kAnyType, {.min = 1}};
  const OperandSpec indices = {"indices", kIndexTypes, {.min = 1}};
  const OptionSpec axis = option("axis", OptionKind::kUnsigned, 0);
  const OptionSpec out_of_range = extension(choice("outOfRange", {"clamp", "error"}));
  const OptionSpec reduction = extension(choice("reduction", {"none", "add", "mul", "min", "max"}));
  table.add("gather", {input, {"indices", kIndexTypes}}, {axis, out_of_range}, infer_gather, lower_gather);
  table.add("gatherElements", {input, indices}, {axis, out_of_range}, infer_read<check_elements>,
            lower_read<select_elements>);
  table.add("gatherND", {input, indices}, {out_of_range}, infer_read<check_slices>, lower_read<select_slices>);
  table.add("scatterElements", {input, indices, {"updates", kAnyType, {.min = 1}, "input"}},
            {axis, out_of_range, reduction}, infer_write<check_elements>, lower_write<select_elements>);
  table.add("scatterND", {input, indices, {"updates", kAnyType, {}, "input"}}, {out_of_range, reduction},
            infer_write<check_slices>, lower_write<select_slices>);
}

}  // namespace weft
