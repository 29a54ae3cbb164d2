#include "backends/cpu/limits.h"

#include <algorithm>
#include <atomic>
#include <chrono>

#include "backends/cpu/isa.h"
#include "backends/cpu/thread_pool.h"
#include "core/system.h"
#include "core/tensor.h"

namespace weft::cpu {
namespace {

/// The units that `work(share)` reports, per second, with a share for each thread. Interference only ever slows a
/// trial, so the best one is the limit.
template <typename Work>
double best_rate(ThreadPool& pool, const Work& work) {
  using Clock = std::chrono::steady_clock;
  constexpr int kTrials = 12;
  double best = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::atomic<int64_t> units = 0;
    const Clock::time_point start = Clock::now();
    pool.run(pool.threads(), [&](int64_t share, int) { units += work(share); });
    best = std::max(best, static_cast<double>(units) / std::chrono::duration<double>(Clock::now() - start).count());
  }
  return best;
}

}  // namespace

Limits measure_limits(int threads) {
  constexpr int64_t kSteps = 2'000'000;            // milliseconds, which dwarfs waking a thread
  constexpr int64_t kFloats = int64_t{128} << 20;  // several times a server's third-level cache
  const Kernels& kernels = choose_kernels({});
  ThreadPool pool(threads > 0 ? threads : available_processors());

  const Tensor memory(DataType::kFloat32, {pool.threads(), kFloats / pool.threads() / kAlignment * kAlignment});
  const int64_t count = memory.extents()[1];
  const auto part = [&](int64_t share) { return memory.elements<float>().data() + share * count; };
  // Unwritten pages would all be the one page of zeros.
  pool.run(pool.threads(), [&](int64_t share, int) { std::fill_n(part(share), count, 1.0F); });

  return {kernels.isa, best_rate(pool, [&](int64_t) { return 2 * kernels.spin_multiply_adds(kSteps); }),
          best_rate(pool, [&](int64_t share) {
            kernels.read_through(part(share), count);
            return count * byte_size(DataType::kFloat32);
          })};
}

}  // namespace weft::cpu
