#include "backends/cpu/thread_pool.h"

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "core/system.h"

namespace weft::cpu {
namespace {

/// Long enough to bridge the steps of a run and back-to-back runs, and short enough that an idle process is idle.
constexpr auto kSpinTime = std::chrono::microseconds(500);

/// Waits for `ready`, or until `patience` runs out. It yields now and then, in case threads outnumber processors.
template <typename Ready>
bool spin_until(Ready ready, std::chrono::steady_clock::duration patience) {
  constexpr int kPollsBetweenYields = 1024;
  std::chrono::steady_clock::time_point start;
  for (bool first = true;; first = false) {
    for (int poll = 0; poll < kPollsBetweenYields; ++poll) {
      if (ready()) return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#else
      asm volatile("isb");
#endif
    }
    const auto now = std::chrono::steady_clock::now();
    if (first) start = now;
    if (now - start > patience) return false;
    std::this_thread::yield();
  }
}

}  // namespace

class ThreadPool::Crew {
 public:
  explicit Crew(int threads) : shares_(threads) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() {
    stopping_ = true;
    wake_sleepers();
    for (std::thread& worker : workers_) worker.join();
  }

  [[nodiscard]] bool survives() const { return generation_ == fork_generation(); }

  bool run(int64_t tasks, Job job) {
    const std::unique_lock turn(callers_, std::try_to_lock);
    if (!turn) return false;
    if (!started_) start();

    job_ = job;
    const int64_t threads = std::ssize(shares_);
    for (int64_t thread = 0; thread < threads; ++thread) {
      shares_[thread].next.store((tasks * thread + threads - 1) / threads, std::memory_order_relaxed);
      shares_[thread].end = (tasks * (thread + 1) + threads - 1) / threads;
    }
    door_ += kNextJob + kOpen;
    if (sleepers_ > 0) wake_sleepers();
    work(0);
    door_ -= kOpen;
    spin_until([&] { return door_ % kOpen == 0; }, std::chrono::steady_clock::duration::max());
    return true;
  }

 private:
  // The door's bits: which job it is, whether workers may still join it, and how many are inside.
  static constexpr uint64_t kOpen = uint64_t{1} << 20;
  static constexpr uint64_t kNextJob = kOpen << 1;

  struct alignas(kAlignment) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };

  void start() {
    started_ = true;
    try {
      for (int thread = 1; thread < std::ssize(shares_); ++thread) workers_.emplace_back(&Crew::serve, this, thread);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the threads that exist take over the shares
    }
  }

  void wake_sleepers() {
    const std::lock_guard lock(sleep_);
    wake_.notify_all();
  }

  void work(int thread) {
    for (size_t i = 0; i < shares_.size(); ++i) {
      Share& share = shares_[(thread + i) % shares_.size()];
      while (share.next.load(std::memory_order_relaxed) < share.end) {
        const int64_t task = share.next.fetch_add(1, std::memory_order_relaxed);
        if (task < share.end) job_.call(job_.work, task, thread);
      }
    }
  }

  void serve(int thread) {
    uint64_t door = 0;
    uint64_t last_job = 0;
    const auto called = [&] {
      door = door_;
      return door / kNextJob != last_job || stopping_;
    };
    while (!stopping_) {
      if (!spin_until(called, kSpinTime)) {
        std::unique_lock lock(sleep_);
        ++sleepers_;
        wake_.wait(lock, called);
        --sleepers_;
      }
      while ((door & kOpen) != 0 && !door_.compare_exchange_weak(door, door + 1)) {
      }
      last_job = door / kNextJob;
      if ((door & kOpen) == 0) continue;
      work(thread);
      --door_;
    }
  }

  alignas(kAlignment) std::atomic<uint64_t> door_ = 0;
  Job job_{};
  std::vector<Share> shares_;
  std::atomic<int> sleepers_ = 0;
  std::atomic<bool> stopping_ = false;

  alignas(kAlignment) std::mutex callers_;
  uint64_t generation_ = fork_generation();
  bool started_ = false;
  std::vector<std::thread> workers_;
  std::mutex sleep_;
  std::condition_variable wake_;
};

// A crew from before a fork is abandoned, not destroyed: its threads are gone, and its locks may be held for ever.

ThreadPool::~ThreadPool() {
  if (const Crew* crew = crew_; crew != nullptr && crew->survives()) delete crew;
}

bool ThreadPool::share(int64_t tasks, Job job) {
  Crew* crew = crew_;
  if (crew == nullptr || !crew->survives()) {
    auto fresh = std::make_unique<Crew>(threads_);
    if (crew_.compare_exchange_strong(crew, fresh.get())) crew = fresh.release();
  }
  return crew->run(tasks, job);
}

}  // namespace weft::cpu
