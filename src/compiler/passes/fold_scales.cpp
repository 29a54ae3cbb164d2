#include <cmath>
#include <optional>

#include "compiler/match.h"
#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// Whether `value` is a constant that varies at most along the last axis of `product`.
bool is_per_column(const Value& value, const Value& product) {
  const Dim count = element_count(value->shape());
  return value->is_fixed() && (count == 1 || (count == value->shape().back() && count == product->shape().back()));
}

/// Whether an infinity goes into `value`. It would turn the terms of a sum into infinities of both signs.
bool holds_infinity(const Value& value) {
  for (const Value& node : in_order({value})) {
    const auto* constant = node->as<Constant>();
    for (int64_t i = 0; constant != nullptr && i < constant->tensor.size(); ++i) {
      if (std::isinf(constant->tensor.at(i).as<double>())) return true;
    }
  }
  return false;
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
  if (holds_infinity(constant)) return nullptr;
  const Value scaled = with_inputs(product, {product->input(0), product->input(1) * constant});
  return bias ? scaled + bias * constant : scaled;
}

}  // namespace weft
