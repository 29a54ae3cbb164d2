// The register tile behind every matrix product and dense convolution.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

constexpr int64_t kCacheLine = 64;

/// What the 32 bits of each lane of a and b are. With kHalf, a is floats and b is float16.
enum class Elements : uint8_t { kFloat, kHalf, kPair, kBytes };

/// The widest tile fills the registers. Narrower ones stop at 8 rows, whose pointers fill the scalar registers.
constexpr int max_rows(int vectors) { return vectors == kPanelVectors ? 6 : 8; }

/// In each step. With these, two tiles are enough to fetch a panel like their own.
constexpr int prefetches(int vectors) { return static_cast<int>((vectors * kLanes + 31) / 32); }

/// Walks through upcoming weights, a little with each step of the depth loop.
struct Prefetch {
  const char* next;
  int64_t step;
};

/// Not inlined: in a loop over tiles, the compiler would keep each row's addresses up to date, and run out of
/// registers.
///
/// With kAcross there is one row, and what are otherwise the tile's rows are panels. That gives it enough sums to keep
/// the multipliers busy, and two streams from memory.
template <Elements kElements, int kRows, int kVectors, bool kAcross = false>
HWY_NOINLINE void multiply_tile(const PanelProduct& product, int64_t row, Prefetch& shared_prefetch) {
  constexpr bool kNarrow = kElements == Elements::kPair;
  const Part<float> last(product.columns - (kVectors - 1) * kLanes);
  const auto load = [&](const float* from, int v) WEFTNN_INLINE {
    return v + 1 < kVectors ? LoadU(kF32, from + v * kLanes) : last.load(from + v * kLanes);
  };
  Floats sums[kRows][kVectors];
  const auto for_sums = [&](auto body) WEFTNN_INLINE {
    WEFTNN_UNROLL for (int r = 0; r < kRows; ++r) {
      WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) body(sums[r][v], r, v);
    }
  };
  // The same, with the row of `matrix`, which is laid out like c.
  const auto for_sums_in = [&](auto* matrix, auto body) WEFTNN_INLINE {
    const int64_t stride = kAcross ? kVectors * kLanes : opaque(product.c_stride);
    matrix += row * stride;
    WEFTNN_UNROLL for (int r = 0; r < kRows; ++r, matrix = opaque(matrix + stride)) {
      WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) body(sums[r][v], r, v, matrix);
    }
  };
  const auto per_column = [&](const auto* values, int r, int v) WEFTNN_INLINE {
    return load(reinterpret_cast<const float*>(values) + (kAcross ? r * kVectors * kLanes : 0), v);
  };
  const Finish& finish = product.finish;
  const auto row_of = [&](int r) WEFTNN_INLINE { return kAcross ? 0 : row + r; };
  const int64_t panel_stride = kAcross ? product.panel_stride : 0;

  // What the products are added to: first if they are floats, and last if they are integers.
  const auto with_start = [&](auto combine) WEFTNN_INLINE {
    if (product.accumulates) {
      for_sums_in(product.c,
                  [&](Floats& sum, int r, int v, const float* c) WEFTNN_INLINE { sum = combine(load(c, v), r, v); });
    } else if (finish.bias != nullptr) {
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE { sum = combine(per_column(finish.bias, r, v), r, v); });
    } else {
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE { sum = combine(Zero(kF32), r, v); });
    }
  };
  if constexpr (kNarrow) {
    for_sums([](Floats& sum, int, int) WEFTNN_INLINE { sum = Zero(kF32); });
  } else if constexpr (kElements == Elements::kBytes) {
    for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE { sum = per_column(product.bytes->column_terms, r, v); });
  } else {
    with_start([](Floats start, int, int) WEFTNN_INLINE { return start; });
  }

  if (finish.addend != nullptr) {
    for_sums_in(finish.addend, [](Floats&, int, int v, const float* addend)
                                   WEFTNN_INLINE { __builtin_prefetch(addend + v * kLanes); });
  }
  constexpr int64_t kVectorSize = kElements == Elements::kHalf ? kLanes / 2 : kLanes;  // of b, in floats
  const float* b = product.b + (kNarrow ? kVectors * kLanes : 0);
  Prefetch prefetch = shared_prefetch;
  for (int64_t segment = 0; segment < product.segments; ++segment, b = opaque(b)) {
    const float* a[kRows];
    WEFTNN_UNROLL for (int r = 0; r < kRows; ++r) a[r] = product.a[segment * product.rows + row_of(r)];
    const float* end = b + product.depth * kVectors * kVectorSize;
    for (int64_t k = product.a_offset; b < end; k += product.a_step, b += kVectors * kVectorSize) {
      constexpr int kLines =
          kRows == 1 || kAcross ? 0 : prefetches(kVectors);  // a lone row has no time to hide them in
      WEFTNN_UNROLL for (int line = 0; line < kLines; ++line, prefetch.next += prefetch.step) {
        __builtin_prefetch(prefetch.next, 0, 2);
      }
      Floats weights[kVectors];
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE {
        const float* from = b + r * panel_stride + v * kVectorSize;
        if (r == 0 || kAcross) weights[v] = kElements == Elements::kHalf ? load_halves(from) : Load(kF32, from);
        if constexpr (kElements <= Elements::kHalf) sum = MulAdd(splat(a[r][k]), weights[v], sum);
        if constexpr (kElements == Elements::kPair) sum = add_pair_products(splat(a[r][k]), weights[v], sum);
        if constexpr (kElements == Elements::kBytes) sum = add_byte_products(splat(a[r][k]), weights[v], sum);
      });
    }
  }

  shared_prefetch = prefetch;

  if constexpr (kNarrow) {
    with_start([&](Floats start, int r, int v) WEFTNN_INLINE {
      const Floats steps =
          Mul(ConvertTo(kF32, BitCast(kI32, sums[r][v])), Load(kF32, product.b + r * panel_stride + v * kLanes));
      return MulAdd(steps, splat(product.row_steps[row_of(r)]), start);
    });
  }
  if constexpr (kElements == Elements::kBytes) {
    const ByteSums& bytes = *product.bytes;
    if (bytes.row_factors != nullptr) {
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE {
        const auto term =
            Mul(Set(kI32, bytes.row_factors[row_of(r)]), BitCast(kI32, per_column(bytes.column_factors, r, v)));
        sum = BitCast(kF32, Add(BitCast(kI32, sum), term));
      });
    }
    for_sums([](Floats& sum, int, int) WEFTNN_INLINE { sum = ConvertTo(kF32, BitCast(kI32, sum)); });
    if (bytes.scales != nullptr)
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE { sum = Mul(sum, per_column(bytes.scales, r, v)); });
    if (finish.bias != nullptr)
      for_sums([&](Floats& sum, int r, int v) WEFTNN_INLINE { sum = Add(sum, per_column(finish.bias, r, v)); });
  }
  if (finish.addend != nullptr) {
    for_sums_in(finish.addend,
                [&](Floats& sum, int, int v, const float* addend) WEFTNN_INLINE { sum = Add(sum, load(addend, v)); });
  }
  if (finish.clamps) {
    const Floats low = splat(finish.low);
    const Floats high = splat(finish.high);
    for_sums([&](Floats& sum, int, int) WEFTNN_INLINE { sum = clamp(sum, low, high); });
  }
  for_sums_in(product.c, [&](Floats& sum, int, int v, float* c) WEFTNN_INLINE {
    return v + 1 < kVectors ? StoreU(sum, kF32, c + v * kLanes) : last.store(sum, c + v * kLanes);
  });
}

/// Rows [first, end), in tiles of `rows`.
template <Elements kElements, int kVectors, int kRows = max_rows(kVectors)>
void multiply_tiles(const PanelProduct& product, int64_t rows, int64_t first, int64_t end, Prefetch& prefetch) {
  if constexpr (kRows > 1) {
    if (rows < kRows) return multiply_tiles<kElements, kVectors, kRows - 1>(product, rows, first, end, prefetch);
  }
  for (int64_t row = first; row < end; row += kRows) multiply_tile<kElements, kRows, kVectors>(product, row, prefetch);
}

template <Elements kElements, int kVectors = kPanelVectors>
void multiply_panel(const PanelProduct& product) {
  if constexpr (kVectors > 1) {
    if (product.columns <= (kVectors - 1) * kLanes) return multiply_panel<kElements, kVectors - 1>(product);
  }
  if constexpr (kVectors + 1 >= kPanelVectors) {  // whole panels are no narrower
    Prefetch none{};
    if (product.panels == 2) return multiply_tile<kElements, 2, kVectors, true>(product, 0, none);
  }
  // Tiles differ by at most one row: a very short last one would wait on its few accumulators.
  const int64_t tiles = (product.rows + max_rows(kVectors) - 1) / max_rows(kVectors);
  const int64_t rows = product.rows / tiles;
  const int64_t in_taller_tiles = product.rows % tiles * (rows + 1);

  const int64_t steps = larger(tiles * product.segments * product.depth * prefetches(kVectors), 1);
  const auto upcoming_bytes = product.upcoming_size * static_cast<int64_t>(sizeof(float));
  Prefetch prefetch = {reinterpret_cast<const char*>(product.upcoming != nullptr ? product.upcoming : product.b),
                       smaller((upcoming_bytes + steps - 1) / steps, kCacheLine)};
  if (in_taller_tiles > 0) multiply_tiles<kElements, kVectors>(product, rows + 1, 0, in_taller_tiles, prefetch);
  multiply_tiles<kElements, kVectors>(product, rows, in_taller_tiles, product.rows, prefetch);
}

}  // namespace

void multiply(const PanelProduct& product) {
  if constexpr (kConvertsHalves) {
    if (product.has_halves) return multiply_panel<Elements::kHalf>(product);
  }
  if (product.bytes != nullptr) return multiply_panel<Elements::kBytes>(product);
  return product.row_steps != nullptr ? multiply_panel<Elements::kPair>(product)
                                      : multiply_panel<Elements::kFloat>(product);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
