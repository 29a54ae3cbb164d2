// Operators that choose the best of their elements.
#include <limits>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

/// The size option `name`, which counts some of `available` things.
Dim checked_count(Check& check, std::string_view name, const Dim& available) {
  Dim count = check.size(name);
  check.require(count, Relation::kAtLeast, 0, "{}", name);
  check.require(count, Relation::kAtMost, available, "{}", name);
  return count;
}

Descriptors infer_top_k(Check& check) {
  auto [type, shape] = check.input();
  shape[check.axis()] = checked_count(check, "k", shape[check.axis()]);
  return {{type, shape}, {DataType::kInt64, shape}};
}

Values lower_top_k(const Lowering& call) {
  const Axes others = other_axes({call.axis()}, call.input()->rank());
  const Axes order = concatenated(others, {call.axis()});
  const Dim rows = element_count(pick(call.input()->shape(), others));
  const Dim& length = call.input()->shape()[call.axis()];
  const Value x = reshape(transpose(call.input(), order), {rows, length});
  const Value positions = top_positions(x, call.size("k"), call.flag("largest"));
  const Value offsets = reshape(prim::iota(rows), {rows, 1}) * prim::measure(length) + positions;
  const auto restored = [&](const Value& matrix) {
    return transpose(reshape(matrix, pick(call.result().shape, order)), inverse(order));
  };
  return {restored(gather(reshape(x, {rows * length}), offsets, 0)), restored(positions)};
}

Descriptors infer_suppression(Check& check) {
  const Shape& scores = check.operand("scores").shape;
  check.require_shape("boxes", {scores[0], scores[2], 4});
  return {{DataType::kInt64, {scores[0], scores[1], checked_count(check, "count", scores[2])}}};
}

Values lower_suppression(const Lowering& call) {
  Value scores = widen(call.operand("scores"));
  if (const Value& least = call.operand("scoreThreshold")) {
    scores = where(map(prim::Opcode::kLess, widen(least), scores), scores, std::numeric_limits<double>::quiet_NaN());
  }
  return {make(prim::SuppressOverlaps{}, {widen(call.input()), scores, widen(call.operand("iouThreshold"))},
               call.result())};
}

}  // namespace

void add_selection(Table& table) {
  using enum OptionKind;
  Operator& top_k = table.add("topK", {{"input", kAnyType, {.min = 1}}},
                              {positional("k", kSize), option("axis", kUnsigned, 0), option("largest", kBool, true)},
                              infer_top_k, lower_top_k);
  top_k.extension = top_k.sequence_result = true;
  table
      .add("nonMaxSuppression",
           {{"boxes", kFloatTypes, {3, 3}},
            {"scores", kFloatTypes, {3, 3}, "boxes"},
            {"iouThreshold", kFloatTypes, {0, 0}, "boxes"},
            optional_operand("scoreThreshold", {0, 0}, "boxes")},
           {positional("count", kSize)}, infer_suppression, lower_suppression)
      .extension = true;
}

}  // namespace weft
