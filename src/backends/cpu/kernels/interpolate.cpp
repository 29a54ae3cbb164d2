#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

constexpr int64_t kPixel = 4;

/// Gives output `i` as a whole vector of kPixel, if that stays within the arrays. The next output overwrites the
/// excess. Where a run is one pixel of a few channels, this is ten times faster than a wide vector under a mask.
HWY_INLINE bool interpolate_pixel(const Interpolation& job, int64_t i, int64_t taps) {
  const FixedTag<float, kPixel> pixel;
  if (i * job.length + kPixel > job.count * job.length) return false;
  auto sum = Zero(pixel);
  for (int64_t tap = 0; tap < taps; ++tap) {
    const int64_t start = job.positions[i * taps + tap] * job.length;
    if (start + kPixel > job.input_size) return false;
    const auto weight = Set(pixel, job.weights[i * taps + tap]);
    sum =
        tap == 0 ? Mul(weight, LoadU(pixel, job.input + start)) : MulAdd(weight, LoadU(pixel, job.input + start), sum);
  }
  StoreU(sum, pixel, job.output + i * job.length);
  return true;
}

/// A kTaps of 0 stands for any number.
template <int kTaps>
void interpolate_with(const Interpolation job) {
  const int64_t taps = kTaps != 0 ? kTaps : job.taps;
  for (int64_t i = 0; i < job.count; ++i) {
    const int64_t* positions = job.positions + i * taps;
    const float* weights = job.weights + i * taps;
    if (job.length == 1) {
      float sum = weights[0] * job.input[positions[0]];
      for (int64_t tap = 1; tap < taps; ++tap) sum += weights[tap] * job.input[positions[tap]];
      job.output[i] = sum;
      continue;
    }
    if (job.length <= kPixel && interpolate_pixel(job, i, taps)) continue;
    for_vectors(job.length, [&](int64_t at, const auto& access) WEFTNN_INLINE {
      const auto load = [&](int64_t tap)
                            WEFTNN_INLINE { return access.load(job.input + positions[tap] * job.length + at); };
      Floats sum = Mul(splat(weights[0]), load(0));
      for (int64_t tap = 1; tap < taps; ++tap) sum = MulAdd(splat(weights[tap]), load(tap), sum);
      access.store(sum, job.output + i * job.length + at);
    });
  }
}

}  // namespace

void interpolate(const Interpolation& job) {
  return job.taps == 2 ? interpolate_with<2>(job) : interpolate_with<0>(job);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
