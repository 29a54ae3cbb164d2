// Softmax and normalization, which make a few passes over one row while it is in the first-level cache.
#include "backends/cpu/kernels/entry_points.h"
#include "backends/cpu/kernels/operations.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {

void softmax(const Softmax& row) {
  constexpr float kLogOfTiny = -69;
  const float* input = row.input;
  const float* mask = row.mask;
  float* output = row.output;
  const Floats scale = splat(row.scale);
  const float floor = row.drops_tiny ? kLogOfTiny : kExpUnderflow;

  const Floats highest = fold<Opcode::kMax>(row.length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    Floats score = Mul(access.load(input + i), scale);
    if (mask != nullptr) score = Add(score, access.load(mask + i));
    access.store(score, output + i);
    return score;
  });
  const Floats total = fold<Opcode::kAdd>(row.length, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    const Floats weight = exp(Sub(access.load(output + i), highest), floor);
    access.store(weight, output + i);
    return weight;
  });
  const Floats share = Div(splat(1), total);
  for_vectors(row.length, [&](int64_t i, const auto& access)
                              WEFTNN_INLINE { access.store(Mul(access.load(output + i), share), output + i); });
}

void normalize(const float* input, float* output, int64_t length, float epsilon) {
  const auto mean_of = [&](auto element) WEFTNN_INLINE {
    return Div(fold<Opcode::kAdd>(length, element), splat(static_cast<float>(length)));
  };
  // The first mean is off by a rounding of the values' own size, which may dwarf their spread. The second corrects it.
  const Floats mean = mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE { return access.load(input + i); });
  const Floats correction =
      mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE { return Sub(access.load(input + i), mean); });
  const auto centered = [&](int64_t i, const auto& access)
                            WEFTNN_INLINE { return Sub(Sub(access.load(input + i), mean), correction); };
  const Floats variance = mean_of([&](int64_t i, const auto& access) WEFTNN_INLINE {
    const Floats deviation = centered(i, access);
    return Mul(deviation, deviation);
  });
  const Floats scale = Div(splat(1), Sqrt(Add(variance, splat(epsilon))));
  for_vectors(length, [&](int64_t i, const auto& access)
                          WEFTNN_INLINE { access.store(Mul(centered(i, access), scale), output + i); });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
