#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/thread_pool.h"
#include "backends/cpu/view.h"
#include "core/arithmetic.h"
#include "core/tensor.h"

namespace weft::cpu {

struct Machine {
  const Kernels* kernels;
  int threads;
  int64_t cache_bytes;   ///< The second level, for each core.
  bool narrows = false;  ///< Whether large products take 16-bit integers.
};

/// What a step sees of the run that it is part of.
class Frame {
 public:
  Frame(std::span<std::byte* const> buffers, std::byte* scratch, int64_t scratch_bytes, ThreadPool& pool)
      : buffers_(buffers), scratch_(scratch), scratch_bytes_(scratch_bytes), pool_(&pool) {}

  /// For a plan within a plan.
  [[nodiscard]] Frame with_buffers(std::span<std::byte* const> buffers, bool backward) const {
    Frame inner = {buffers, scratch_, scratch_bytes_, *pool_};
    inner.backward_ = backward;
    return inner;
  }
  /// Whether products are to read their weights from the end. A loop that changes direction on each turn starts with
  /// those that are still in the cache.
  [[nodiscard]] bool backward() const { return backward_; }

  template <typename T = std::byte>
  [[nodiscard]] T* at(Address address) const {
    if (address.buffer == redirected_.buffer)
      return reinterpret_cast<T*>(redirected_memory_ + (address.offset - redirected_.offset));
    return reinterpret_cast<T*>(buffers_[address.buffer] + address.offset);
  }
  /// A line of the image at `address`.
  template <typename T = float>
  [[nodiscard]] const T* line(Address address, int64_t index, int64_t line_size) const {
    if (address.buffer == ring_buffer_) return reinterpret_cast<const T*>(ring_) + index % ring_lines_ * line_size;
    return at<T>(address) + index * line_size;
  }

  // A Chain uses these to keep only a few lines of a buffer.

  /// Byte `offset` of the buffer, and those after it, are now at `memory`.
  void redirect(Address buffer, std::byte* memory, int64_t offset) {
    redirected_ = {buffer.buffer, offset};
    redirected_memory_ = memory;
  }
  /// Line i of the buffer is now line i % lines of `memory`.
  void read_from_ring(Address buffer, const std::byte* memory, int64_t lines) {
    ring_buffer_ = buffer.buffer;
    ring_ = memory;
    ring_lines_ = lines;
  }

  /// Calls `work(task, scratch)` for each task, on any thread, with that thread's scratch memory. No result may depend
  /// on which thread takes a task, or on how the number of threads divides the work.
  template <typename Work>
  void parallel(int64_t tasks, const Work& work) const {
    pool_->run(tasks, [&](int64_t task, int thread) { work(task, scratch_ + thread * scratch_bytes_); });
  }

  /// Calls `work(first, end, scratch)` for ranges of `items`, each of which costs about as much as copying `cost`
  /// floats.
  template <typename Work>
  void parallel_ranges(int64_t items, int64_t cost, const Work& work) const {
    constexpr int64_t kWorthATask = 16384;  // a microsecond or two, against a fraction of one to hand it over
    constexpr int64_t kTasksPerThread = 4;  // so that a thread that falls behind can be helped
    const int64_t threads = pool_->threads();
    int64_t tasks = std::min({items * cost / kWorthATask, items, threads == 1 ? 1 : threads * kTasksPerThread});
    tasks = tasks > threads ? tasks / threads * threads : std::max<int64_t>(tasks, 1);
    parallel(tasks, [&](int64_t task, std::byte* scratch) {
      work(items * task / tasks, items * (task + 1) / tasks, scratch);
    });
  }

 private:
  std::span<std::byte* const> buffers_;
  std::byte* scratch_;
  int64_t scratch_bytes_;
  ThreadPool* pool_;
  bool backward_ = false;
  Address redirected_ = {-1};
  std::byte* redirected_memory_ = nullptr;
  int ring_buffer_ = -1;
  const std::byte* ring_ = nullptr;
  int64_t ring_lines_ = 0;
};

/// Hands out parts of a thread's scratch memory. Given none, it only adds up their sizes.
class Carver {
 public:
  explicit Carver(std::byte* scratch) : scratch_(scratch) {}

  template <typename T = float>
  T* take(int64_t count) {
    std::byte* part = scratch_ != nullptr ? scratch_ + bytes_ : nullptr;
    bytes_ += round_up(count * static_cast<int64_t>(sizeof(T)), kMaxVectorBytes);
    return reinterpret_cast<T*>(part);
  }
  [[nodiscard]] int64_t bytes() const { return bytes_; }

 private:
  std::byte* scratch_;
  int64_t bytes_ = 0;
};

/// Starts to bring an object into the cache. A run's weights leave nothing else in there.
inline void prefetch(const void* object, size_t bytes) {
  for (size_t at = 0; at < bytes; at += kMaxVectorBytes) __builtin_prefetch(static_cast<const char*>(object) + at);
}

/// Any function of a Frame. Unlike a std::function, it can be prefetched.
class Step {
 public:
  template <std::invocable<const Frame&> Work>
  Step(Work work)
      : work_(new Work(std::move(work)), [](const void* erased) { delete static_cast<const Work*>(erased); }),
        call_([](const void* erased, const Frame& frame) { (*static_cast<const Work*>(erased))(frame); }),
        bytes_(sizeof(Work)) {}

  void run(const Frame& frame) const { call_(work_.get(), frame); }
  void prefetch() const { cpu::prefetch(work_.get(), bytes_); }

 private:
  std::unique_ptr<const void, void (*)(const void*)> work_;
  void (*call_)(const void*, const Frame&);
  size_t bytes_;
};

/// A graph at concrete sizes: what to run, and where each buffer lives.
struct Plan {
  struct Buffer {
    enum class Home : uint8_t { kArena, kInput, kOutput, kConstant };
    Home home;
    int64_t position = 0;  ///< An offset into the arena, or an index into the inputs, outputs or constants.
  };

  /// What a step computes: the schedule's entries from `first` to `last`, or a dense copy of `last`.
  struct Source {
    int first, last;
    bool copies = false;

    bool operator==(const Source&) const = default;
  };

  /// Fills in the address of each buffer.
  void locate(std::byte* arena, std::span<const std::byte* const> inputs, std::span<std::byte* const> outputs,
              std::span<std::byte*> addresses) const;
  void run(const Frame& frame) const {
    for (size_t i = 0; i < steps.size(); ++i) {
      if (i + 1 < steps.size()) steps[i + 1].prefetch();
      steps[i].run(frame);
    }
  }

  std::vector<Step> steps;
  std::vector<Source> sources;  ///< Of each step.
  std::vector<Buffer> buffers;
  std::vector<std::shared_ptr<std::byte>> constants;
  int64_t arena_bytes = 0;
  int64_t scratch_bytes = 0;  ///< For each thread.
};

}  // namespace weft::cpu
