#pragma once

#include <optional>

#include "backends/cpu/planner.h"
#include "backends/cpu/steps/element_program.h"

namespace weft::cpu {

/// A node's result, as a dense matrix whose columns are its last axis, with the element-wise work that completes it.
class Epilogue {
 public:
  /// What the step that owns it can do.
  struct Host {
    bool finishes = false;     ///< Its kernel takes a leading bias, addend and clamp as a Finish.
    bool scales = false;       ///< Before those it takes a factor for each column.
    bool writes_once = false;  ///< So the result may take over the addend's memory.
    bool has_stride = false;   ///< The result's rows may have gaps between them.
  };

  /// Allocates the result. The node's own inputs must have been fetched from the planner before.
  Epilogue(Planner& planner, Host host);

  [[nodiscard]] int64_t columns() const { return columns_; }
  [[nodiscard]] int64_t stride() const { return stride_; }
  [[nodiscard]] int64_t scratch_bytes() const { return rest_ ? rest_->scratch_bytes() : 0; }

  [[nodiscard]] float* result(const Frame& frame, int64_t row, int64_t column = 0) const {
    return frame.at<float>(operands_[0].at(row, column));
  }
  /// For a block that starts at this element.
  [[nodiscard]] Finish finish(const Frame& frame, int64_t row, int64_t column = 0) const;
  /// Null if there are none.
  [[nodiscard]] const float* scales(const Frame& frame, int64_t column) const {
    return scales_ ? frame.at<float>(operands_[*scales_].at(0, column)) : nullptr;
  }
  /// Does whatever the Finish left to do.
  void complete(const Frame& frame, int64_t row, int64_t rows, int64_t column, int64_t columns,
                std::byte* scratch) const;
  /// The same for `count` elements from `first` on, which are whole rows or lie within one.
  void complete_run(const Frame& frame, int64_t first, int64_t count, std::byte* scratch) const {
    if (rest_)
      complete(frame, first / columns_, ceil_div(count, columns_), first % columns_, std::min(count, columns_),
               scratch);
  }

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
  int take_finish(const prim::Expression& expression, int64_t rows, bool scales);

  int64_t columns_, stride_;
  SmallVector<Operand, 3> operands_;  // the result first
  std::optional<int> scales_, bias_, addend_;
  Finish clamp_;
  std::optional<ElementProgram> rest_;
};

}  // namespace weft::cpu
