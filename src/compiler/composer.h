#pragma once

#include <functional>

#include "primitives/node.h"

namespace weft {

/// Splices expressions into one. Its methods return the instruction that gives the value in question.
class Composer {
 public:
  /// Reads `value`: as a literal if it is a scalar constant, and otherwise as an input, which is listed once.
  int read(const prim::Value& value);
  /// Adds `expression`, with `operand(i)` in place of its operand i.
  int append(const prim::Expression& expression, const std::function<int(int)>& operand);

  [[nodiscard]] bool within_limits() const;
  [[nodiscard]] const prim::Expression& expression() const { return expression_; }
  [[nodiscard]] const prim::Values& inputs() const { return inputs_; }

 private:
  int add(const prim::Instruction& instruction);

  prim::Expression expression_;
  prim::Values inputs_;
  std::vector<int> input_instructions_;
};

}  // namespace weft
