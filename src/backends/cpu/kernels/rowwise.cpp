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

}  // namespace

void softmax(const Softmax& job) {
  constexpr float kLogOfTiny = -69;
  const int64_t length = job.length;
  const int64_t band = band_rows(length);
  const Floats scale = splat(job.scale);
  const float floor = job.drops_tiny ? kLogOfTiny : kExpUnderflow;

  for (int64_t first = 0; first < job.rows; first += band) {
    Floats statistics[kBand];
    const auto for_rows = [&](auto pass) WEFTNN_INLINE {
      for (int64_t row = first; row < smaller(first + band, job.rows); ++row) {
        pass(row, job.output + row * job.stride, statistics[row - first]);
      }
    };
    for_rows([&](int64_t row, float* output, Floats& highest) WEFTNN_INLINE {
      const float* input = job.input + row * job.stride;
      const float* mask = job.mask != nullptr ? job.mask + row * job.mask_stride : nullptr;
      highest = fold<Opcode::kMax>(length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
        Floats score = Mul(access.load(input + i), scale);
        if (mask != nullptr) score = Add(score, access.load(mask + i));
        access.store(score, output + i);
        return score;
      });
    });
    for_rows([&](int64_t, float* output, Floats& statistic) WEFTNN_INLINE {
      const Floats highest = statistic;
      statistic = Div(splat(1), fold<Opcode::kAdd>(length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
                        const Floats weight = exp_of_bounded(Sub(access.load(output + i), highest), floor);
                        access.store(weight, output + i);
                        return weight;
                      }));
    });
    for_rows([&](int64_t, float* output, const Floats share) WEFTNN_INLINE {
      for_vectors(length, [&](int64_t i, const auto& access)
                              WEFTNN_INLINE { access.store(Mul(access.load(output + i), share), output + i); });
    });
  }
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
