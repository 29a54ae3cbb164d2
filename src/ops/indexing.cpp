// Operators that choose elements by position, or make values from positions, sizes and chance.
#include <atomic>
#include <memory>
#include <optional>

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

Descriptors infer_random(Check& check) { return {{DataType::kFloat32, check.list("shape", 0)}}; }

Values lower_random(const Lowering& call) {
  const auto seed = call.has_option("seed") ? std::optional(call.real("seed")) : std::nullopt;
  return {make(prim::Random{seed, std::make_shared<std::atomic<uint64_t>>()}, {}, call.result())};
}

}  // namespace

void add_indexing(Table& table) {
  using enum OptionKind;
  table.add("triangular", {{"input", kAnyType, {.min = 2}}},
            {option("upper", kBool, true), option("diagonal", kSigned, 0)}, like_input, lower_triangular);
  table.add("sizes", {}, {positional("values", kSizes)}, infer_sizes, lower_sizes).extension = true;
  table.add("shape", {{"input"}}, {}, infer_shape, lower_shape).extension = true;
  table.add("iota", {}, {positional("count", kSizes)}, infer_iota, lower_iota).extension = true;
  Operator& random = table.add("randomUniform", {}, {positional("shape", kSizes), option("seed", kDouble)},
                               infer_random, lower_random);
  random.extension = random.random = true;
}

}  // namespace weft
