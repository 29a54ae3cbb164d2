#pragma once

#include <atomic>
#include <cstdint>

namespace weft::cpu {

/// Threads that help a caller through a list of tasks.
///
/// Each thread starts on its own contiguous share, so that it meets the same rows in layer after layer, and then takes
/// what is left of the others'. The caller never waits for a thread to wake up. If the pool is busy with another
/// caller, it works alone. Threads start on first use, and again in the child of a fork.
class ThreadPool {
 public:
  /// `threads` includes the caller.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls `work(task, thread)` for each task below `tasks`. It must not throw.
  template <typename Work>
  void run(int64_t tasks, const Work& work) {
    const Job job = {
        &work, [](const void* erased, int64_t task, int thread) { (*static_cast<const Work*>(erased))(task, thread); }};
    if (tasks > 1 && threads_ > 1 && share(tasks, job)) return;
    for (int64_t task = 0; task < tasks; ++task) work(task, 0);
  }

 private:
  struct Job {
    const void* work;
    void (*call)(const void* work, int64_t task, int thread);
  };
  class Crew;

  /// False if the pool is busy.
  bool share(int64_t tasks, Job job);

  int threads_;
  std::atomic<Crew*> crew_ = nullptr;
};

}  // namespace weft::cpu
