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
  kCast,
  // From float32 to float16, where the model doesn't ask for that rounding in itself, so a pass may leave it out.
  kNarrow,
  // One argument, of any type.
  kAbs, kNeg, kSign,
  // One argument of 32 bits, read as another such type.
  kBitCast,
  // One argument, a float.
  kCeil, kFloor, kRoundEven, kSqrt, kExp, kExpm1, kLog, kSin, kCos, kTan, kAtan, kTanh, kErf,
  kSigmoid, kSoftplus, kSwish, kHardSwish, kGelu,
  // Two arguments. kRemainder is exact and has the dividend's sign; for an integer divisor of zero it is 0.
  kAdd, kSub, kMul, kDiv, kMin, kMax, kPow, kRemainder,
  // Two integers. A negative distance shifts every bit out, and a shift to the right keeps the sign.
  kBitAnd, kBitOr, kBitXor, kShiftLeft, kShiftRight,
  // Two arguments; the result is a uint8 0 or 1.
  kEqual, kNotEqual, kLess, kLessEqual,
  // A float32 over a scale, rounded to even, plus a zero point, and saturated to 8 bits. All three are float32.
  kQuantize,
  // A uint8 condition, then the values for nonzero and for zero.
  kWhere,
};
// clang-format on

constexpr int arity(Opcode opcode) {
  if (opcode < Opcode::kCast) return 0;
  if (opcode < Opcode::kAdd) return 1;
  return opcode < Opcode::kQuantize ? 2 : 3;
}

constexpr bool needs_float(Opcode opcode) { return opcode >= Opcode::kCeil && opcode <= Opcode::kGelu; }
constexpr bool needs_integer(Opcode opcode) { return opcode >= Opcode::kBitAnd && opcode <= Opcode::kShiftRight; }
constexpr bool is_comparison(Opcode opcode) { return opcode >= Opcode::kEqual && opcode <= Opcode::kLessEqual; }

}  // namespace weft::prim
