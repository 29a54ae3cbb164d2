// Turns the two sides of a product into 16-bit integers, for reduced precision.
//
// Each row of a and each column of b gets a step of its own, chosen from its L2 norm. By Cauchy and Schwarz no sum of
// products exceeds the product of the two norms, which is kept under 2^31. So nothing overflows, and nothing needs
// calibrating.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Whether a sum of squares has neither overflowed nor lost its terms to underflow.
HWY_INLINE auto is_trusty(Floats squares) { return And(Gt(squares, splat(1e-30F)), Lt(squares, splat(1e30F))); }

/// The step at which `depth` elements have at most this norm. It is not finite if one of them isn't.
HWY_INLINE Floats step_for(Floats squares, Floats largest, int64_t depth, float norm) {
  const Floats at_worst = Mul(largest, Div(Sqrt(splat(static_cast<float>(depth))), splat(norm)));
  const Floats step = IfThenElse(is_trusty(squares), Mul(Sqrt(squares), splat(1 / norm)), at_worst);
  return IfThenElse(IsNaN(squares), squares, Max(step, splat(0x1p-126F)));
}

template <typename Body>
HWY_INLINE void for_row_vectors(const NarrowRows& job, int64_t row, Body body) {
  for (int64_t segment = 0; segment < job.segments; ++segment) {
    const float* from = job.a[segment * job.rows + row] + job.a_offset;
    for_vectors(job.depth, [&](int64_t i, const auto& access)
                               WEFTNN_INLINE { body(access.load(from + i), segment * job.depth + i); });
  }
}

}  // namespace

void narrow_rows(const NarrowRows& shared_job) {
  const NarrowRows job = shared_job;  // so that no store can be thought to change it
  const Rebind<int16_t, Tag<float>> halves;
  // A vector of rows at a time, which share one square root and one division.
  for (int64_t first = 0; first < job.rows; first += kLanes) {
    const int64_t count = smaller(job.rows - first, kLanes);
    HWY_ALIGN float squares[kLanes];
    HWY_ALIGN float largest[kLanes] = {};
    Store(splat(1), kF32, squares);
    for (int64_t row = 0; row < count; ++row) {
      Floats sums[2] = {Zero(kF32), Zero(kF32)};  // taking turns halves the wait for each
      for_row_vectors(job, first + row, [&](Floats x, int64_t) WEFTNN_INLINE {
        const Floats sum = MulAdd(x, x, sums[0]);
        sums[0] = sums[1];
        sums[1] = sum;
      });
      squares[row] = GetLane(SumOfLanes(kF32, Add(sums[0], sums[1])));
    }
    if (!AllTrue(kF32, is_trusty(Load(kF32, squares)))) {
      for (int64_t row = 0; row < count; ++row) {
        Floats most = Zero(kF32);
        for_row_vectors(job, first + row, [&](Floats x, int64_t) WEFTNN_INLINE { most = Max(most, Abs(x)); });
        largest[row] = GetLane(MaxOfLanes(kF32, most));
      }
    }
    const Floats steps = step_for(Load(kF32, squares), Load(kF32, largest), job.segments * job.depth, kRowNorm);
    Part<float>(count).store(steps, job.steps + first);
    HWY_ALIGN float factors[kLanes];
    Store(Div(splat(1), steps), kF32, factors);
    for (int64_t row = 0; row < count; ++row) {
      auto* to = reinterpret_cast<int16_t*>(job.pairs + (first + row) * job.pairs_stride);
      const Floats factor = splat(factors[row]);
      for_row_vectors(job, first + row, [&](Floats x, int64_t at) WEFTNN_INLINE {
        StoreU(DemoteTo(halves, nearest_in_range(Mul(x, factor))), halves, to + at);
      });
    }
  }
}

void narrow_panel(const float* panel, int64_t depth, int64_t width, float* narrowed) {
  for (int64_t column = 0; column < width; column += kLanes) {
    const auto row = [&](int64_t k)
                         WEFTNN_INLINE { return k < depth ? Load(kF32, panel + k * width + column) : Zero(kF32); };
    Floats squares = Zero(kF32);
    Floats largest = Zero(kF32);
    for (int64_t k = 0; k < depth; ++k) {
      squares = MulAdd(row(k), row(k), squares);
      largest = Max(largest, Abs(row(k)));
    }
    const Floats step =
        max_or_second(Mul(largest, splat(1 / kLargestElement)), step_for(squares, largest, depth, kColumnNorm));
    Store(step, kF32, narrowed + column);
    const Floats factor = Div(splat(1), step);
    for (int64_t k = 0; k < depth; k += 2) {
      Store(pair_of(row(k), row(k + 1), factor), kF32, narrowed + (1 + k / 2) * width + column);
    }
  }
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
