#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace weft {

/// One step of a run.
struct StepProfile {
  std::string kind;                  ///< What the back end did, as in "winograd conv".
  std::vector<std::string> sources;  ///< The calls that it stands for, as in `conv2d "stem"`.
  std::string result;                ///< As in "float32[1, 56, 56, 64]".
  int64_t multiply_adds = 0;         ///< Of its products and convolutions, counted as direct sums.
  int64_t bytes = 0;                 ///< Of its inputs, weights and result.
  double start = 0;                  ///< In seconds from the start of the run.
  double seconds = 0;
};

/// While it lives, every run on this thread reports its steps to it, those of branches and loops included.
class Profiler {
 public:
  Profiler() : outer_(std::exchange(current_, this)) {}
  Profiler(const Profiler&) = delete;
  Profiler& operator=(const Profiler&) = delete;
  ~Profiler() { current_ = outer_; }

  /// Null if there is none.
  static Profiler* current() { return current_; }

  template <typename Work>
  void time(StepProfile step, const Work& work) {
    step.start = now();
    work();
    step.seconds = now() - step.start;
    steps_.push_back(std::move(step));
  }

  std::vector<StepProfile> take_steps() { return std::exchange(steps_, {}); }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] double now() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  static inline thread_local Profiler* current_ = nullptr;

  Profiler* outer_;
  Clock::time_point start_ = Clock::now();
  std::vector<StepProfile> steps_;
};

}  // namespace weft
