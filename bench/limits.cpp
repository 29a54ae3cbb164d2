// Measures the two limits that bound any engine on this machine, float32 multiply-adds and reads from memory, and
// prints them as JSON.

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdio>
#include <new>
#include <numeric>
#include <string_view>
#include <thread>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "limits.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace weftnn::bench::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;

const char* instruction_set() { return hwy::TargetName(HWY_TARGET); }

// Makes a result observable, so that the compiler has to compute it.
void keep(Vector result) { [[maybe_unused]] volatile float sink = hn::GetLane(hn::SumOfLanes(Floats(), result)); }

// Runs independent chains of multiply-adds and returns the number of operations done. The chains must outnumber the
// FMA units times their latency, yet fit the registers. They are parameters because an array cannot hold scalable
// vectors, and each call adds one until there are enough.
template <typename... Chains>
double run_chains(size_t steps, Chains... chains) {
  constexpr size_t kChains = HWY_ARCH_X86 ? 12 : 24;
  if constexpr (sizeof...(chains) < kChains) {
    return run_chains(steps, chains..., hn::Set(Floats(), 2.0f + sizeof...(chains)));  // Equal ones would be merged.
  } else {
    const Vector factor = hn::Set(Floats(), 0.999f);  // Below one, so that nothing overflows.
    for (size_t step = 0; step < steps; ++step) ((chains = hn::MulAdd(chains, factor, factor)), ...);
    (keep(chains), ...);
    return 2.0 * static_cast<double>(steps * kChains * hn::Lanes(Floats()));
  }
}

double multiply_add(size_t steps) { return run_chains(steps); }

// Returns the number of bytes read. A single stream keeps too few cache misses in flight to reach the limit.
double read_streams(const float* data, size_t count) {
  constexpr size_t kStreams = 4;
  const Floats d;
  const size_t length = count / kStreams / hn::Lanes(d) * hn::Lanes(d);
  Vector seen = hn::Zero(d);
  for (size_t i = 0; i < length; i += hn::Lanes(d)) {
    Vector row = hn::Load(d, data + i);
    for (size_t stream = 1; stream < kStreams; ++stream) row = hn::Or(row, hn::Load(d, data + stream * length + i));
    seen = hn::Or(seen, row);
  }
  keep(seen);
  return static_cast<double>(kStreams * length * sizeof(float));
}

}  // namespace weftnn::bench::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weftnn::bench {
namespace {

HWY_EXPORT(instruction_set);
HWY_EXPORT(multiply_add);
HWY_EXPORT(read_streams);

// Runs `work(thread)` on all threads at once, and returns the units that it reports per second. Interference only
// ever slows a trial, so the best one is the limit.
template <typename Work>
double best_rate(size_t threads, const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr int kTrials = 20;
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> units(threads);
    std::vector<std::thread> workers;
    const Clock::time_point start = Clock::now();
    for (size_t thread = 0; thread < threads; ++thread) {
      workers.emplace_back([&, thread] { units[thread] = work(thread); });
    }
    for (std::thread& worker : workers) worker.join();
    const std::chrono::duration<double> elapsed = Clock::now() - start;
    best = std::max(best, std::reduce(units.begin(), units.end()) / elapsed.count());
  }
  return best;
}

double flops_per_second(size_t threads) {
  constexpr size_t kSteps = 10'000'000;  // About 20 ms, which dwarfs starting a thread.
  return best_rate(threads, [](size_t) { return HWY_DYNAMIC_DISPATCH(multiply_add)(kSteps); });
}

double bytes_per_second(size_t threads) {
  constexpr size_t kTotalBytes = size_t{1} << 30;  // Several times a server's L3.
  const size_t count = kTotalBytes / sizeof(float) / threads;
  std::vector<hwy::AlignedFreeUniquePtr<float[]>> buffers(threads);
  for (auto& buffer : buffers) {
    buffer = hwy::AllocateAligned<float>(count);
    if (!buffer) throw std::bad_alloc();
    std::fill_n(buffer.get(), count, 1.0f);  // Unwritten pages would all be the one page of zeros.
  }
  return best_rate(threads,
                   [&](size_t thread) { return HWY_DYNAMIC_DISPATCH(read_streams)(buffers[thread].get(), count); });
}

void print_limits(size_t threads) {
  std::printf("{\"instruction_set\": \"%s\", \"gigaflops\": %.1f, \"gigabytes_per_second\": %.1f}\n",
              HWY_DYNAMIC_DISPATCH(instruction_set)(), flops_per_second(threads) / 1e9,
              bytes_per_second(threads) / 1e9);
}

}  // namespace
}  // namespace weftnn::bench

int main(int argc, char** argv) {
  constexpr size_t kMaxThreads = 1024;
  const std::string_view text = argc == 2 ? argv[1] : "";
  const char* const end = text.data() + text.size();
  size_t threads = 0;
  if (std::from_chars(text.data(), end, threads).ptr != end || threads < 1 || threads > kMaxThreads) {
    std::fprintf(stderr, "usage: weftnn-limits THREADS (1 to %zu)\n", kMaxThreads);
    return 2;
  }
  weftnn::bench::print_limits(threads);
}
#endif  // HWY_ONCE
