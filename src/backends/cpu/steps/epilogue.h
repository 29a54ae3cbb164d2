#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/planner.h"
#include "backends/cpu/steps/element_program.h"

namespace weft::cpu {

/// A node's result, as a dense matrix whose columns are its last axis, with the element-wise work that completes it.
class Epilogue {
 public:
  enum class Host : uint8_t {
    kPlain,     ///< Its kernel has no Finish.
    kFinishes,  ///< It takes a leading bias, addend and clamp as a Finish.
    kInPlace,   ///< It also writes each element just once, so the result may take over the addend's memory.
  };

  /// Allocates the result. The node's own inputs must have been fetched from the planner before.
  Epilogue(Planner& planner, Host host);

  [[nodiscard]] int64_t columns() const { return columns_; }
  [[nodiscard]] int64_t scratch_bytes() const { return rest_ ? rest_->scratch_bytes() : 0; }

  [[nodiscard]] float* result(const Frame& frame, int64_t row, int64_t column = 0) const {
    return frame.at<float>(operands_[0].at(row, column));
  }
  /// For a block that starts at this element.
  [[nodiscard]] Finish finish(const Frame& frame, int64_t row, int64_t column = 0) const;
  /// Does whatever the Finish left to do.
  void complete(const Frame& frame, int64_t row, int64_t rows, int64_t column, int64_t columns,
                std::byte* scratch) const;

 private:
  struct Operand {
    Address address;
    int64_t row_bytes;  // 0 where it broadcasts
    int64_t column_bytes;

    [[nodiscard]] Address at(int64_t row, int64_t column) const {
      return address + (row * row_bytes + column * column_bytes);
    }
  };

  /// Moves the start of the expression into the Finish, and returns the instruction that gives the finished value.
  int take_finish(const prim::Expression& expression, int64_t rows);

  int64_t columns_;
  std::vector<Operand> operands_;  // the result first
  std::optional<int> bias_;
  std::optional<int> addend_;
  Finish clamp_;
  std::optional<ElementProgram> rest_;
};

}  // namespace weft::cpu
