#include "compiler/composer.h"

#include <algorithm>

#include "compiler/match.h"

namespace weft {

using prim::Opcode;

int Composer::read(const prim::Value& value) {
  if (const auto scalar = scalar_of(value)) {
    return add({.opcode = Opcode::kLiteral, .type = value->type(), .literal = *scalar});
  }
  const auto index = static_cast<int>(std::ranges::find(inputs_, value) - inputs_.begin());
  if (index == std::ssize(inputs_)) {
    inputs_.push_back(value);
    input_instructions_.push_back(add({.opcode = Opcode::kOperand, .type = value->type(), .operand = index}));
  }
  return input_instructions_[index];
}

int Composer::append(const prim::Expression& expression, const std::function<int(int)>& operand) {
  std::vector<int> moved;
  for (prim::Instruction instruction : expression) {
    for (int i = 0; i < arity(instruction.opcode); ++i) instruction.arguments[i] = moved[instruction.arguments[i]];
    moved.push_back(instruction.opcode == Opcode::kOperand ? operand(instruction.operand) : add(instruction));
  }
  return moved.back();
}

bool Composer::within_limits() const {
  return expression_.size() <= prim::kMaxInstructions && inputs_.size() <= prim::kMaxOperands;
}

int Composer::add(const prim::Instruction& instruction) {
  expression_.push_back(instruction);
  return static_cast<int>(expression_.size()) - 1;
}

}  // namespace weft
