// Softmax and normalization, which make a few passes over rows that stay in the first-level cache.
//
// Each pass ends in a chain of dependent steps across the lanes, which takes longer than a short row does. So a pass
// runs over several rows before the next one starts, and their chains overlap.
#include "backends/cpu/kernels/entry_points.h"
#include "backends/cpu/kernels/operations.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

constexpr int64_t kBand = 8;

HWY_INLINE int64_t band_rows(int64_t length) {
  constexpr int64_t kStaysInCache = 4096;
  return larger(smaller(kStaysInCache / length, kBand), 1);
}

template <int kRows>
HWY_NOINLINE void softmax_abreast(const float* input, float* output, int64_t length) {
  constexpr int64_t kBlock = 64 * kLanes;  // summing block by block keeps rounding errors from piling up
  constexpr float kOffset = 32;            // so that only the last factor can make a result subnormal
  const Floats lowest = splat(-kInfinity);
  const auto for_rows = [](auto body) WEFTNN_INLINE { WEFTNN_UNROLL for (int r = 0; r < kRows; ++r) body(r); };

  // A NaN may be lost here, but it still reaches the sum.
  Floats highest[kRows];
  for_rows([&](int r) WEFTNN_INLINE { highest[r] = lowest; });
  for_vectors(length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    for_rows([&](int r) WEFTNN_INLINE {
      highest[r] = Max(highest[r], access.filled(access.load(input + r * length + i), lowest));
    });
  });
  for_rows([&](int r) WEFTNN_INLINE { highest[r] = MaxOfLanes(kF32, highest[r]); });

  Floats totals[kRows];
  for_rows([&](int r) WEFTNN_INLINE { totals[r] = Zero(kF32); });
  for (int64_t block = 0; block < length; block += kBlock) {
    Floats sums[kRows];
    for_rows([&](int r) WEFTNN_INLINE { sums[r] = Zero(kF32); });
    for_vectors(smaller(length - block, kBlock), [&](int64_t i, const auto& access) WEFTNN_INLINE {
      Floats weights[kRows];
      for_rows([&](int r) WEFTNN_INLINE {
        const Floats x = Sub(access.load(input + r * length + block + i), highest[r]);
        const OffsetExponential e = offset_exp(x, kOffset);
        weights[r] = IfThenZeroElse(Lt(x, splat(kExpUnderflow)), Mul(e.power, e.rest));
      });
      for_rows([&](int r) WEFTNN_INLINE {
        access.store(weights[r], output + r * length + block + i);
        sums[r] = Add(sums[r], access.filled(weights[r], Zero(kF32)));
      });
    });
    for_rows([&](int r) WEFTNN_INLINE { totals[r] = Add(totals[r], sums[r]); });
  }
  float shares[kRows];
  for_rows([&](int r) WEFTNN_INLINE { shares[r] = 1 / GetLane(SumOfLanes(kF32, totals[r])); });
  scale_rows({output, length, output, length, kRows, length, shares});
}

}  // namespace

void scale_rows(const RowScaling& shared_job) {
  const RowScaling job = shared_job;  // so that no store can be thought to change it
  for (int64_t row = 0; row < job.rows; ++row) {
    const Floats factor = splat(job.factors[row]);
    for_vectors(job.length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
      access.store(Mul(access.load(job.input + row * job.input_stride + i), factor),
                   job.output + row * job.output_stride + i);
    });
  }
}

void softmax(const float* input, float* output, int64_t rows, int64_t length) {
  int64_t row = 0;
  for (; row + kAbreast <= rows; row += kAbreast)
    softmax_abreast<kAbreast>(input + row * length, output + row * length, length);
  for (; row < rows; ++row) softmax_abreast<1>(input + row * length, output + row * length, length);
}

void normalize(const float* input, float* output, int64_t rows, int64_t length, float epsilon) {
  const int64_t band = band_rows(length);
  const auto mean_of = [&](auto element) WEFTNN_INLINE {
    return Div(fold<Opcode::kAdd>(length, element), splat(static_cast<float>(length)));
  };
  for (int64_t first = 0; first < rows; first += band) {
    Floats statistics[kBand];
    const auto for_rows = [&](auto pass) WEFTNN_INLINE {
      for (int64_t row = first; row < smaller(first + band, rows); ++row) {
        pass(input + row * length, output + row * length, statistics[row - first]);
      }
    };
    for_rows([&](const float* x, float*, Floats& mean) WEFTNN_INLINE {
      mean = mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE { return access.load(x + i); });
    });
    // That mean is off by a rounding of the values' own size, which may dwarf their spread. A second one corrects it.
    const auto subtract = [](const float* from, Floats mean, float* to, int64_t i, const auto& access) WEFTNN_INLINE {
      const Floats deviation = Sub(access.load(from + i), mean);
      access.store(deviation, to + i);
      return deviation;
    };
    for_rows([&](const float* x, float* y, Floats& statistic) WEFTNN_INLINE {
      const Floats mean = statistic;
      statistic = mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE { return subtract(x, mean, y, i, access); });
    });
    for_rows([&](const float*, float* y, Floats& statistic) WEFTNN_INLINE {
      const Floats correction = statistic;
      const Floats variance = mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE {
        const Floats deviation = subtract(y, correction, y, i, access);
        return Mul(deviation, deviation);
      });
      statistic = Div(splat(1), Sqrt(Add(variance, splat(epsilon))));
    });
    for_rows([&](const float*, float* y, const Floats scale) WEFTNN_INLINE {
      for_vectors(length, [&](int64_t i, const auto& access)
                              WEFTNN_INLINE { access.store(Mul(access.load(y + i), scale), y + i); });
    });
  }
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
