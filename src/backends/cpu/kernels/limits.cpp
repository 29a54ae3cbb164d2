// Loops that do nothing but use up the processor's arithmetic or the memory's bandwidth.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Makes a result observable, so that the compiler has to compute it.
HWY_INLINE void keep(Floats result) { [[maybe_unused]] volatile float sink = GetLane(SumOfLanes(kF32, result)); }

}  // namespace

int64_t spin_multiply_adds(int64_t steps) {
  constexpr int kChains = kRegisters * 3 / 4;  // more than the units times their latency
  const Floats factor = splat(0.999F);         // below one, so that nothing overflows
  Floats chains[kChains];
  WEFTNN_UNROLL for (int i = 0; i < kChains; ++i) chains[i] = splat(2.0F + i);  // equal ones would be merged
  for (int64_t step = 0; step < steps; ++step) {
    WEFTNN_UNROLL for (Floats& chain : chains) chain = MulAdd(chain, factor, factor);
  }
  WEFTNN_UNROLL for (const Floats& chain : chains) keep(chain);
  return steps * kChains * kLanes;
}

void read_through(const float* data, int64_t count) {
  constexpr int kStreams = 4;  // one keeps too few cache misses in flight
  const int64_t length = count / kStreams;
  Floats seen = Zero(kF32);
  for (int64_t i = 0; i + kLanes <= length; i += kLanes) {
    Floats row = LoadU(kF32, data + i);
    for (int stream = 1; stream < kStreams; ++stream) row = Or(row, LoadU(kF32, data + stream * length + i));
    seen = Or(seen, row);
  }
  keep(seen);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
