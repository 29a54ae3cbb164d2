#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// A kTaps of 0 stands for any number.
template <int kTaps>
void interpolate_with(const Interpolation job) {
  const int64_t taps = kTaps != 0 ? kTaps : job.taps;
  for (int64_t i = 0; i < job.count; ++i) {
    const int64_t* positions = job.positions + i * taps;
    const float* weights = job.weights + i * taps;
    const auto term = [&](int64_t tap) WEFTNN_INLINE { return job.input + positions[tap] * job.stride; };
    const float* first = term(0);
    const float* last = term(taps - 1);
    const Floats first_weight = splat(weights[0]);
    const Floats last_weight = splat(weights[taps - 1]);
    for_vectors(job.length, [&](int64_t at, const auto& access) WEFTNN_INLINE {
      Floats sum = Mul(first_weight, access.load(first + at));
      for (int64_t tap = 1; tap + 1 < taps; ++tap) sum = MulAdd(splat(weights[tap]), access.load(term(tap) + at), sum);
      if (taps > 1) sum = MulAdd(last_weight, access.load(last + at), sum);
      access.store(sum, job.output + i * job.length + at);
    });
  }
}

/// The lanes of `input` at `offsets`, which lie within its first kWindow vectors, or anywhere if that is 0. Shuffling a
/// few vectors is several times faster than a gather.
template <int kWindow>
HWY_INLINE Floats pick_lanes(const float* input, Vector<int32_t> offsets) {
  if constexpr (kWindow == 0) return GatherIndex(kF32, input, offsets);
  const auto lanes = IndicesFromVec(kF32, And(offsets, Set(kI32, kLanes - 1)));
  Floats picked = TableLookupLanes(LoadU(kF32, input), lanes);
  WEFTNN_UNROLL for (int v = 1; v < kWindow; ++v) {
    const auto reaches = RebindMask(kF32, Gt(offsets, Set(kI32, v * kLanes - 1)));
    picked = IfThenElse(reaches, TableLookupLanes(LoadU(kF32, input + v * kLanes), lanes), picked);
  }
  return picked;
}

template <int kWindow = kMaxLaneWindow>
void interpolate_window(const LaneInterpolation job) {
  if constexpr (kWindow > 0) {
    if (job.window != kWindow) return interpolate_window<kWindow - 1>(job);
  }
  const int64_t* start = job.starts;
  constexpr int64_t kLine = 64 / sizeof(float);
  const int64_t lines_each = (job.upcoming_size * kLanes / job.length + kLine - 1) / kLine;
  int64_t fetched = 0;
  for_vectors(job.length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    for (int64_t line = 0; line < lines_each && fetched < job.upcoming_size; ++line, fetched += kLine)
      __builtin_prefetch(job.upcoming + fetched, 0, 2);
    const float* input = job.input + *start++;
    const auto picked = [&](int64_t at)
                            WEFTNN_INLINE { return pick_lanes<kWindow>(input, Load(kI32, job.offsets + at)); };
    Floats sum = Mul(Load(kF32, job.weights + i * job.taps), picked(i * job.taps));
    for (int64_t at = i * job.taps + kLanes; at < (i + kLanes) * job.taps; at += kLanes) {
      sum = MulAdd(Load(kF32, job.weights + at), picked(at), sum);
    }
    access.store(sum, job.output + i);
  });
}

}  // namespace

void interpolate(const Interpolation& job) {
  return job.taps == 2 ? interpolate_with<2>(job) : interpolate_with<0>(job);
}

void interpolate_lanes(const LaneInterpolation& job) { interpolate_window(job); }

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
