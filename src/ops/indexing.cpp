// Operators that choose elements by position, or make positions and sizes into values.
#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

constexpr TypeSet kIndexTypes = {DataType::kInt32, DataType::kUint32, DataType::kInt64};

Descriptors infer_gather(Check& check) {
  const int axis = check.axis();
  const Shape& indices = check.operand("indices").shape;
  auto [type, shape] = check.input();
  // An empty axis leaves nothing to clamp an index to.
  check.require(shape[axis], Relation::kAtLeast, min(element_count(indices), 1),
                "dimension {} of input, which is gathered from,", axis);
  shape.insert(shape.erase(shape.begin() + axis), indices.begin(), indices.end());
  return {{type, shape}};
}

Values lower_gather(const Lowering& call) {
  const bool clamps = call.choice("outOfRange") == "clamp";
  return {gather(call.input(), call.operand("indices"), call.axis(), clamps ? "" : call.place())};
}

Values lower_triangular(const Lowering& call) {
  const Value& x = call.input();
  const Dim& height = x->shape()[x->rank() - 2];
  const Value diagonal = reshape(prim::iota(height), {height, 1}) + call.number("diagonal");  // its column in each row
  const Value column = prim::iota(x->shape().back());
  const Value kept = call.flag("upper") ? map(prim::Opcode::kLessEqual, diagonal, column)
                                        : map(prim::Opcode::kLessEqual, column, diagonal);
  return {where(kept, x, 0.0)};
}

Descriptors infer_sizes(Check& check) { return {{DataType::kInt64, {std::ssize(check.sizes("values"))}}}; }

Values lower_sizes(const Lowering& call) { return {prim::measure(call.sizes("values"))}; }

Descriptors infer_iota(Check& check) { return {{DataType::kInt64, check.list("count", 0, 1)}}; }

Values lower_iota(const Lowering& call) { return {prim::iota(call.sizes("count")[0])}; }

}  // namespace

void add_indexing(Table& table) {
  using enum OptionKind;
  OptionSpec out_of_range = choice("outOfRange", {"clamp", "error"});
  out_of_range.extension = true;
  table.add("gather", {{"input", kAnyType, {.min = 1}}, {"indices", kIndexTypes}},
            {option("axis", kUnsigned, 0), out_of_range}, infer_gather, lower_gather);
  table.add("triangular", {{"input", kAnyType, {.min = 2}}},
            {option("upper", kBool, true), option("diagonal", kSigned, 0)}, like_input, lower_triangular);
  table.add("sizes", {}, {positional("values", kSizes)}, infer_sizes, lower_sizes).extension = true;
  table.add("iota", {}, {positional("count", kSizes)}, infer_iota, lower_iota).extension = true;
}

}  // namespace weft
