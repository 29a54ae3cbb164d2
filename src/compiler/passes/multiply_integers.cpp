#include <algorithm>

#include "compiler/match.h"
#include "compiler/passes.h"
#include "compiler/stored_weights.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// Whether a constant is surely `number` throughout.
bool is_everywhere(Value value, double number) {
  while (value->is_view() || is_op(value, Opcode::kCast)) value = value->input();
  const auto* constant = value->as<Constant>();
  if (constant == nullptr) return false;
  for (int64_t i = 0; i < constant->tensor.size(); ++i) {
    if (constant->tensor.at(i).as<double>() != number) return false;
  }
  return true;
}

/// Null unless `a` is bytes with one scale and zero point, and `b` is constant bytes with one for each column.
Value integer_product(const Value& a, const Value& b, const Shape& shape) {
  constexpr int64_t kMaxDepth = 32768;  // past which a sum might not fit in 32 bits
  const std::optional<Dequantized> left = match_dequantized(without_reshape(a));
  const std::optional<QuantizedMatrix> right = match_quantized(b);
  if (!left || !right || a->is_fixed() || element_count(left->scale->shape()) != 1) return nullptr;
  if (right->bits != 8 || right->block != right->depth || right->depth % 4 != 0 || right->depth > kMaxDepth)
    return nullptr;

  // The product takes unsigned bytes by signed ones. Moving codes and zero point alike changes nothing.
  constexpr double kHalfway = 128;
  const auto moved = [](const Value& x, double by) { return cast(x, DataType::kInt32) + by; };
  const double a_by = left->codes->type() == DataType::kInt8 ? kHalfway : 0;
  const double b_by = right->codes->type() == DataType::kUint8 ? -kHalfway : 0;
  const Value a_codes = reshape(a_by == 0 ? left->codes : cast(moved(left->codes, a_by), DataType::kUint8), a->shape());
  const Value b_codes = b_by == 0 ? right->matrix() : cast(moved(right->matrix(), b_by), DataType::kInt8);
  const Value a_zero = moved(reshape(left->zero_point, {}), a_by);

  // sum (a - za)(b - zb) = sum ab - za sum (b - zb) - zb sum a
  const Value b_zeros = moved(right->zero_points, b_by);
  const Value column_sums = reduce(Reduction::kSum, widen(b_codes), {0}) - b_zeros * Number(right->depth);
  Values inputs = {a_codes, b_codes, a_zero * map(Opcode::kNeg, {column_sums})};
  if (!is_everywhere(right->zero_points, -b_by)) {
    inputs.insert(inputs.end(),
                  {reduce(Reduction::kSum, widen(a_codes), {a->rank() - 1}), map(Opcode::kNeg, {b_zeros})});
  }
  const Value sums = make(IntegerMatMul{}, std::move(inputs), {DataType::kFloat32, shape});
  if (is_everywhere(left->scale, 1) && is_everywhere(right->scales, 1)) return sums;
  return sums * (reshape(left->scale, {}) * right->scales);
}

/// The terms of a sum that runs to the right, or `sum` alone.
Values terms_of(Value sum) {
  Values terms;
  for (; is_op(sum, Opcode::kAdd); sum = sum->input(0)) terms.push_back(sum->input(1));
  terms.push_back(sum);
  std::ranges::reverse(terms);
  return terms;
}

/// The source of `piece`, if that is all of it but for a stretch of one axis from `start` on.
Value sliced_from(const Value& piece, int axis_from_end, const Dim& start) {
  const Value slice = without_reshape(piece);
  if (!slice->is<Slice>() || slice->rank() < 2) return nullptr;
  if (piece->shape() != with_rank(slice, std::max(piece->rank(), slice->rank()))->shape()) return nullptr;
  const int axis = slice->rank() - axis_from_end;
  const Value expected = slice_axis(slice->input(), axis, start, slice->shape()[axis]);
  const bool matches = expected->is<Slice>() && expected->shape() == slice->shape() &&
                       expected->as<Slice>()->starts == slice->as<Slice>()->starts &&
                       expected->as<Slice>()->steps == slice->as<Slice>()->steps;
  return matches ? slice->input() : nullptr;
}

/// WebNN has no product of integers, so an exact one is spelled as float products, each short enough to be exact, whose
/// results are cast and added. This gives that sum as float32, or null.
Value rejoined(const Value& sum) {
  Value a;
  Value b;
  Dim depth = 0;
  for (const Value& term : terms_of(sum)) {
    const Value product = uncast(term);
    if (product && term == sum && product->is<IntegerMatMul>()) return product;
    if (!product || !product->is<MatMul>() || product->shape() != sum->shape()) return nullptr;
    const Value left = sliced_from(product->input(0), 1, depth);
    const Value right = sliced_from(product->input(1), 2, depth);
    if (!left || !right || (a && (left != a || right != b))) return nullptr;
    a = left;
    b = right;
    depth = depth + product->input(0)->shape().back();
  }
  if (depth != a->shape().back() || depth != b->shape().end()[-2]) return nullptr;
  const Value whole = integer_product(with_rank(a, sum->rank()), b, sum->shape());
  return whole && whole->is<IntegerMatMul>() ? whole : nullptr;
}

}  // namespace

Value multiply_integers(const Value& node, const Readers& /*readers*/) {
  if (node->is<MatMul>()) return integer_product(node->input(0), node->input(1), node->shape());
  const Value sum = node->type() == DataType::kFloat32 ? uncast(node) : nullptr;
  return sum && sum->type() == DataType::kInt32 ? rejoined(sum) : nullptr;
}

}  // namespace weft
