#include "compiler/match.h"

namespace weft {

using prim::Opcode;
using prim::Value;

bool is_op(const Value& value, Opcode opcode) {
  const auto* map = value->as<prim::Map>();
  return map != nullptr && map->expression.back().opcode == opcode && std::ssize(value->inputs()) == arity(opcode) &&
         std::ssize(map->expression) == arity(opcode) + 1;
}

Value uncast(const Value& value) { return value && is_op(value, Opcode::kCast) ? value->input() : nullptr; }

std::optional<Dequantized> match_dequantized(const Value& value) {
  const Value difference = is_op(value, Opcode::kMul) ? uncast(value->input(0)) : nullptr;
  if (!difference || difference->type() != DataType::kInt32 || !is_op(difference, Opcode::kSub)) return std::nullopt;
  const Value codes = uncast(difference->input(0));
  const Value zero_point = uncast(difference->input(1));
  const bool matches = codes && zero_point && value->type() == DataType::kFloat32 && byte_size(codes->type()) == 1 &&
                       zero_point->type() == codes->type() && codes->shape() == value->shape() &&
                       zero_point->shape() == value->input(1)->shape();
  return matches ? std::optional(Dequantized{codes, value->input(1), zero_point}) : std::nullopt;
}

std::optional<Number> scalar_of(const Value& value) {
  if (value->is<prim::Reshape>()) return scalar_of(value->input());
  const auto* constant = value->as<prim::Constant>();
  return constant != nullptr && constant->tensor.size() == 1 ? std::optional(constant->tensor.at(0)) : std::nullopt;
}

std::optional<WithScalar> with_scalar(const Value& value, Opcode opcode) {
  if (opcode == Opcode::kMul && is_op(value, Opcode::kDiv)) {
    if (const auto divisor = scalar_of(value->input(1))) return {{value->input(0), 1 / divisor->as<double>()}};
  }
  if (!is_op(value, opcode)) return std::nullopt;
  for (const int side : {1, 0}) {
    if (const auto scalar = scalar_of(value->input(side))) return {{value->input(1 - side), scalar->as<double>()}};
  }
  return std::nullopt;
}

}  // namespace weft
