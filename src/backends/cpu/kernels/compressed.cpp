// Reads weights that stay smaller than float32 in memory.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Code `index` of each lane's word.
template <int kBits>
HWY_INLINE Floats code_of(Vector<uint32_t> words, int index) {
  const auto shifted = BitCast(kI32, ShiftRightSame(words, index * kBits));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  // A shuffle looks only at the low four bits.
  if constexpr (kBits == 4) return Floats{_mm512_permutexvar_ps(shifted.raw, Iota(kF32, 0).raw)};
#endif
  return ConvertTo(kF32, And(shifted, Set(kI32, (1 << kBits) - 1)));
}

/// Goes through the rows in order, and calls `use(row, i, v, weights)` for vector v of row + i. They lack their scale:
/// before each block it calls `begin(v, scales)`, and afterwards `end(v, scales)`.
template <int kBits, int kVectors, typename Begin, typename Use, typename End>
HWY_INLINE void decode(const CompressedPanel& panel, Begin begin, Use use, End end) {
  constexpr int64_t kWidth = kVectors * kLanes;
  constexpr int64_t kFetchAhead = 2048;  // bytes
  const auto for_width = [](auto body) WEFTNN_INLINE { WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) body(v); };
  constexpr int kPerWord = 32 / kBits;
  const auto* words = reinterpret_cast<const uint32_t*>(panel.codes);
  const Tag<uint32_t> word_tag;
  const auto sign_bits = Set(word_tag, panel.is_signed ? (kBits == 4 ? 0x88888888U : 0x80808080U) : 0U);
  int64_t block = panel.first_row / panel.block;
  for (int64_t row = 0; row < panel.rows; ++block) {
    const auto scales = [&](int v) WEFTNN_INLINE { return Load(kF32, panel.scales + block * kWidth + v * kLanes); };
    Floats zero_points[kVectors];
    for_width([&](int v) WEFTNN_INLINE {
      const auto bytes = LoadU(Rebind<uint8_t, Tag<float>>(), panel.zero_points + block * kWidth + v * kLanes);
      zero_points[v] = ConvertTo(kF32, PromoteTo(kI32, bytes));
      __builtin_prefetch(panel.scales + block * kWidth + v * kLanes + kFetchAhead / 8);
      begin(v, scales(v));
    });
    __builtin_prefetch(panel.zero_points + block * kWidth + kFetchAhead / 8);
    for (const int64_t stop = smaller((block + 1) * panel.block - panel.first_row, panel.rows); row < stop;
         row += kPerWord) {
      Vector<uint32_t> codes[kVectors];
      for_width([&](int v) WEFTNN_INLINE {
        __builtin_prefetch(words + kFetchAhead / 4);
        codes[v] = Xor(Load(word_tag, words), sign_bits);
        words += kLanes;
      });
      WEFTNN_UNROLL for (int i = 0; i < kPerWord; ++i) {
        for_width([&](int v) WEFTNN_INLINE { use(row, i, v, Sub(code_of<kBits>(codes[v], i), zero_points[v])); });
      }
    }
    for_width([&](int v) WEFTNN_INLINE { end(v, scales(v)); });
  }
}

template <int kBits, int kVectors>
HWY_NOINLINE void expand(const CompressedPanel panel, float* to) {
  Floats scales[kVectors];
  decode<kBits, kVectors>(
      panel, [&](int v, Floats scale) WEFTNN_INLINE { scales[v] = scale; },
      [&](int64_t row, int i, int v, Floats weights)
          WEFTNN_INLINE { Store(Mul(weights, scales[v]), kF32, to + ((row + i) * kVectors + v) * kLanes); },
      [](int, Floats) WEFTNN_INLINE {});
}

template <int kBits, int kVectors>
HWY_NOINLINE void weigh(const CompressedPanel panel, const float* a, float* to) {
  Floats totals[kVectors];
  Floats sums[2][kVectors];  // taking turns halves the wait for each
  WEFTNN_UNROLL for (Floats& total : totals) total = Zero(kF32);
  decode<kBits, kVectors>(
      panel, [&](int v, Floats) WEFTNN_INLINE { sums[0][v] = sums[1][v] = Zero(kF32); },
      [&](int64_t row, int i, int v, Floats weights)
          WEFTNN_INLINE { sums[i % 2][v] = MulAdd(splat(a[row + i]), weights, sums[i % 2][v]); },
      [&](int v, Floats scale) WEFTNN_INLINE { totals[v] = MulAdd(Add(sums[0][v], sums[1][v]), scale, totals[v]); });
  WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) Store(totals[v], kF32, to + v * kLanes);
}

/// Calls `function.operator()<kBits, kVectors>()`.
template <int kVectors = kPanelVectors, typename Function>
HWY_INLINE void with_layout(const CompressedPanel& panel, Function function) {
  if constexpr (kVectors > 1) {
    if (panel.width < kVectors * kLanes) return with_layout<kVectors - 1>(panel, function);
  }
  if (panel.bits == 4) return function.template operator()<4, kVectors>();
  return function.template operator()<8, kVectors>();
}

}  // namespace

void expand_panel(const CompressedPanel& panel, float* to) {
  if (panel.bits < 16)
    return with_layout(panel, [&]<int kBits, int kVectors>() { expand<kBits, kVectors>(panel, to); });
  const auto* halves = static_cast<const uint16_t*>(panel.codes);
  for (int64_t i = 0, count = panel.rows * panel.width; i < count; i += kLanes)
    Store(load_halves(halves + i), kF32, to + i);
}

void multiply_row(const PanelProduct& product, const CompressedPanel& panel) {
  HWY_ALIGN float sums[kPanelVectors * kLanes];
  with_layout(panel,
              [&]<int kBits, int kVectors>() { weigh<kBits, kVectors>(panel, product.a[0] + product.a_offset, sums); });
  // One times the sums is a product like any other, with all that is to be done to it.
  static constexpr float kOne = 1;
  const float* const one = &kOne;
  PanelProduct last = product;
  last.a = &one;
  last.a_offset = 0;
  last.depth = 1;
  last.b = sums;
  multiply(last);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
