// Takes apart graphs in which each Map still holds one opcode, as they are before fusion.
#pragma once

#include <optional>

#include "primitives/node.h"

namespace weft {

/// Whether `value` is a Map of `opcode` alone, whose inputs are then the opcode's arguments.
bool is_op(const prim::Value& value, prim::Opcode opcode);

/// The argument of a cast, or null. `value` may be null too.
prim::Value uncast(const prim::Value& value);
inline prim::Value without_reshape(const prim::Value& value) {
  return value->is<prim::Reshape>() ? value->input() : value;
}

/// (codes - zero_point) * scale, for 8-bit codes of the result's shape.
struct Dequantized {
  prim::Value codes, scale, zero_point;
};
std::optional<Dequantized> match_dequantized(const prim::Value& value);

/// The one element of a constant, whatever its rank.
std::optional<Number> scalar_of(const prim::Value& value);

/// x + c or x * c.
struct WithScalar {
  prim::Value value;
  double scalar;
};
/// Matches a commutative `opcode` with a scalar on either side. For kMul, a division by a scalar matches too.
std::optional<WithScalar> with_scalar(const prim::Value& value, prim::Opcode opcode);

}  // namespace weft
