#include <cmath>
#include <limits>
#include <optional>

#include "compiler/match.h"
#include "compiler/passes.h"
#include "compiler/stored_weights.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// Whether `value` is a constant that varies at most along the last axis of `product`.
bool is_per_column(const Value& value, const Value& product) {
  const Dim count = element_count(value->shape());
  return value->is_fixed() && (count == 1 || (count == value->shape().back() && count == product->shape().back()));
}

/// An element of a per-column constant that comes of a little arithmetic, as a batch normalization's scale does. NaN
/// for any other.
float column_of(const Value& value, int64_t column, int depth = 0) {
  constexpr int kMaxDepth = 12;
  constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();
  if (const auto* constant = value->as<Constant>())
    return constant->tensor.at(column % constant->tensor.size()).as<float>();
  if (depth == kMaxDepth) return kUnknown;
  const auto argument = [&](size_t index) { return column_of(value->input(index), column, depth + 1); };
  if (value->is<Reshape, Expand, Transpose>()) return argument(0);
  if (value->type() != DataType::kFloat32) return kUnknown;
  if (is_op(value, Opcode::kCast)) return argument(0);
  if (is_op(value, Opcode::kSqrt)) return std::sqrt(argument(0));
  if (is_op(value, Opcode::kAdd)) return argument(0) + argument(1);
  if (is_op(value, Opcode::kMul)) return argument(0) * argument(1);
  return is_op(value, Opcode::kDiv) ? argument(0) / argument(1) : kUnknown;
}

/// An infinite scale would turn the terms of a sum into infinities of both signs.
bool is_surely_finite(const Value& scale) {
  const int64_t columns = element_count(scale->shape()).evaluate({});
  for (int64_t column = 0; column < columns; ++column) {
    if (!std::isfinite(column_of(scale, column))) return false;
  }
  return true;
}

/// A product with constant weights, plus a bias.
struct Biased {
  Value product;
  Value bias;  ///< May be null.
};

std::optional<Biased> match_biased(const Value& value, const Readers& readers) {
  const auto is_product = [&](const Value& candidate) {
    return candidate->is<Conv, MatMul>() && candidate->input(1)->is_fixed() && readers.only_one(candidate);
  };
  if (is_product(value)) return Biased{value, nullptr};
  if (!is_op(value, Opcode::kAdd) || !readers.only_one(value)) return std::nullopt;
  for (const int side : {0, 1}) {
    const Biased biased = {value->input(side), value->input(1 - side)};
    if (is_product(biased.product) && is_per_column(biased.bias, biased.product)) return biased;
  }
  return std::nullopt;
}

}  // namespace

Value fold_scales(const Value& node, const Readers& readers) {
  const bool subtracts = is_op(node, Opcode::kSub);
  if (!subtracts && !is_op(node, Opcode::kAdd) && !is_op(node, Opcode::kMul)) return nullptr;
  const int side = subtracts || node->input(1)->is_fixed() ? 0 : 1;
  const Value& constant = node->input(1 - side);
  const auto biased = match_biased(node->input(side), readers);
  if (!biased || !is_per_column(constant, biased->product)) return nullptr;

  const auto& [product, bias] = *biased;
  if (subtracts) return product + (bias ? bias - constant : map(Opcode::kNeg, {constant}));
  if (is_op(node, Opcode::kAdd)) return bias ? product + (bias + constant) : nullptr;
  const bool stays_small = is_stored_in_halves(product->input(1)) || match_quantized(product->input(1));
  if (stays_small || !is_surely_finite(constant)) return nullptr;
  const Value scaled = with_inputs(product, {product->input(0), product->input(1) * constant});
  return bias ? scaled + bias * constant : scaled;
}

}  // namespace weft
