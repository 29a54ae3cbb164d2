// Where an If's branches give different ranks, the import must commit to one before it sees what the model does next.
#pragma once

#include <cstddef>
#include <utility>
#include <vector>

namespace weft::onnx {

/// The conditions that an import assumes, in the order that it meets them. Each run checks them.
class Guesses {
 public:
  bool next() {
    if (used_ == truths_.size()) truths_.push_back(true);
    return truths_[used_++];
  }

  void rewind() { used_ = 0; }

  /// Turns the last true guess to false, and rewinds. Returns false if there is none.
  bool revise() {
    truths_.resize(std::exchange(used_, 0));
    while (!truths_.empty() && !truths_.back()) truths_.pop_back();
    if (truths_.empty()) return false;
    truths_.back() = false;
    return true;
  }

 private:
  std::vector<bool> truths_;
  size_t used_ = 0;
};

}  // namespace weft::onnx
