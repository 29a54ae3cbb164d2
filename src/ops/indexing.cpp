// Operators that choose elements by position, or make positions and sizes into values.
#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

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

Descriptors infer_shape(Check& check) { return {{DataType::kUint32, {check.input().rank()}}}; }

Values lower_shape(const Lowering& call) { return call.narrow(prim::measure(call.input()->shape())); }

Descriptors infer_iota(Check& check) { return {{DataType::kInt64, check.list("count", 0, 1)}}; }

Values lower_iota(const Lowering& call) { return {prim::iota(call.sizes("count")[0])}; }

}  // namespace

void add_indexing(Table& table) {
  using enum OptionKind;
  table.add("triangular", {{"input", kAnyType, {.min = 2}}},
            {option("upper", kBool, true), option("diagonal", kSigned, 0)}, like_input, lower_triangular);
  table.add("sizes", {}, {positional("values", kSizes)}, infer_sizes, lower_sizes).extension = true;
  table.add("shape", {{"input"}}, {}, infer_shape, lower_shape).extension = true;
  table.add("iota", {}, {positional("count", kSizes)}, infer_iota, lower_iota).extension = true;
}

}  // namespace weft
