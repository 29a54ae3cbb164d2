#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/cpu/kernels/kernels.h"
#include "core/small_vector.h"
#include "primitives/expression.h"

namespace weft::cpu {

/// For each operand, whether one element stands for a whole row.
using Repeats = SmallVector<bool, prim::kMaxOperands>;

/// Interprets an expression a block at a time. Each instruction is one kernel call over a block that is small enough
/// for the first-level cache and large enough to hide the call, so no compiler is needed at run time.
class ElementProgram {
 public:
  /// The rows of operands that don't repeat are dense.
  ElementProgram(const Kernels& kernels, const prim::Expression& expression, const Repeats& repeats);

  [[nodiscard]] int64_t scratch_bytes() const { return register_count_ * kRegisterBytes; }
  /// Roughly, per element and in units of a copy.
  [[nodiscard]] int64_t cost() const { return cost_; }

  /// The result may be an operand that is laid out the same way.
  void run(std::span<const Rows> operands, const Rows& result, int64_t rows, int64_t columns, std::byte* scratch) const;

 private:
  class Compiler;

  static constexpr int64_t kBlockSize = 1024;
  /// One line more than a block needs, so that registers don't compete for the same cache sets.
  static constexpr int64_t kRegisterBytes = kBlockSize * sizeof(int64_t) + kMaxVectorBytes;

  struct Slot {
    enum class Kind : uint8_t { kOperand, kLiteral, kRegister, kResult };
    Kind kind = Kind::kResult;
    int index = 0;
    int64_t column_bytes = 0;  // from one column to the next
  };
  struct Call {
    MapKernel kernel;
    std::array<Slot, 3> arguments;
    int argument_count;
    Slot result;
  };
  struct alignas(kMaxVectorBytes) Literal {
    std::array<std::byte, kMaxVectorBytes> bytes;
  };

  /// Runs the rows that it can as fewer, longer ones, and returns how many those are.
  int64_t run_joined(std::span<const Rows> operands, const Rows& result, int64_t rows, int64_t columns,
                     std::byte* scratch) const;

  SmallVector<Call, 2> calls_;
  SmallVector<Slot, 4> arrays_;  // the operands that are read, and the result
  std::vector<Literal> literals_;
  int register_count_ = 0;
  int64_t cost_ = 0;
};

}  // namespace weft::cpu
