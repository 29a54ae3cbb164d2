#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/data_type.h"
#include "core/number.h"
#include "primitives/opcode.h"

namespace weft::prim {

struct Instruction {
  Opcode opcode;
  DataType type;                   ///< Of the result.
  std::array<int, 3> arguments{};  ///< Earlier instructions; the first arity(opcode) count.
  int operand = 0;                 ///< For kOperand.
  Number literal{};                ///< For kLiteral, already rounded to `type`.

  [[nodiscard]] std::span<const int> used_arguments() const { return std::span(arguments).first(arity(opcode)); }
};

/// A straight-line program whose last instruction is its result.
using Expression = std::vector<Instruction>;

/// Fusion stops at these sizes, which keep an expression's temporaries in the first-level cache.
inline constexpr size_t kMaxInstructions = 64;
inline constexpr size_t kMaxOperands = 8;

}  // namespace weft::prim
