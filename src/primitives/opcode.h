#pragma once

#include <cstdint>

namespace weft::prim {

/// An operation on single elements. Its arguments and result share a type, except where noted.
///
/// Integers wrap. Division truncates, and gives 0 for a zero divisor. kMin and kMax return NaN if either side is NaN.
// clang-format off
enum class Opcode : uint8_t {
  kOperand,  // one of the expression's inputs
  kLiteral,
  // One argument, of any type. From a float to an integer, kCast truncates and saturates, with 0 for NaN.
  kCast, kAbs, kNeg, kSign,
  // One argument, a float.
  kCeil, kFloor, kRoundEven, kSqrt, kExp, kExpm1, kLog, kSin, kCos, kTan, kTanh, kErf,
  kSigmoid, kSoftplus, kSwish, kHardSwish, kGelu,
  // Two arguments.
  kAdd, kSub, kMul, kDiv, kMin, kMax, kPow,
  // Two arguments; the result is a uint8 0 or 1.
  kEqual, kNotEqual, kLess, kLessEqual,
  // A uint8 condition, then the values for nonzero and for zero.
  kWhere,
};
// clang-format on

constexpr int arity(Opcode opcode) {
  if (opcode < Opcode::kCast) return 0;
  if (opcode < Opcode::kAdd) return 1;
  return opcode < Opcode::kWhere ? 2 : 3;
}

constexpr bool needs_float(Opcode opcode) { return opcode >= Opcode::kCeil && opcode <= Opcode::kGelu; }
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::kEqual && opcode <= Opcode::kLessEqual; }

}  // namespace weft::prim
