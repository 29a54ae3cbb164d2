// The transforms of Winograd's F(2, 3) and F(4, 3), one tile at a time and a vector of channels wide.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Winograd's F(4, 3) evaluates at 0, infinity, and plus and minus these. They halve the error of the usual 1 and 2.
constexpr double kFarPoint = 1.4142135623730951;
constexpr double kNearPoint = kFarPoint / 2;
constexpr auto kNear = static_cast<float>(kNearPoint);
constexpr auto kFar = static_cast<float>(kFarPoint);
static_assert(kNear == kFar / 2, "the transforms below rely on squares of 1/2 and 2");

HWY_INLINE void spread(const Floats (&d)[4], Floats (&to)[4]) {
  to[0] = Sub(d[2], d[0]);
  to[1] = Add(d[2], d[1]);
  to[2] = Sub(d[2], d[1]);
  to[3] = Sub(d[3], d[1]);
}

HWY_INLINE void collect(const Floats (&m)[4], Floats (&to)[2]) {
  to[0] = Add(Add(m[1], m[2]), m[0]);
  to[1] = Add(Sub(m[1], m[2]), m[3]);
}

HWY_INLINE void spread(const Floats (&d)[6], Floats (&to)[6]) {
  const Floats near_even = NegMulAdd(splat(2), d[2], d[4]);
  const Floats near_odd = NegMulAdd(splat(2), d[1], d[3]);
  const Floats far_even = NegMulAdd(splat(0.5F), d[2], d[4]);
  const Floats far_odd = NegMulAdd(splat(0.5F), d[1], d[3]);
  to[0] = NegMulAdd(splat(2.5F), d[2], Add(d[0], d[4]));
  to[1] = MulAdd(splat(kNear), near_odd, near_even);
  to[2] = NegMulAdd(splat(kNear), near_odd, near_even);
  to[3] = MulAdd(splat(kFar), far_odd, far_even);
  to[4] = NegMulAdd(splat(kFar), far_odd, far_even);
  to[5] = NegMulAdd(splat(2.5F), d[3], Add(d[1], d[5]));
}

HWY_INLINE void collect(const Floats (&m)[6], Floats (&to)[4]) {
  const Floats near_even = Add(m[1], m[2]);
  const Floats near_odd = Sub(m[1], m[2]);
  const Floats far_even = Add(m[3], m[4]);
  const Floats far_odd = Sub(m[3], m[4]);
  to[0] = Add(Add(near_even, far_even), m[0]);
  to[1] = MulAdd(splat(kNear), near_odd, Mul(splat(kFar), far_odd));
  to[2] = MulAdd(splat(0.5F), near_even, Add(far_even, far_even));
  to[3] = MulAdd(splat(kNear / 2), near_odd, MulAdd(splat(kFar * 2), far_odd, m[5]));
}

// A filter is evaluated as a polynomial at each point, and divided by Lagrange's denominator there.

HWY_INLINE void evaluate(const Floats (&g)[3], Floats (&to)[4]) {
  const Floats even = Mul(Add(g[0], g[2]), splat(0.5F));
  to[0] = Neg(g[0]);
  to[1] = MulAdd(splat(0.5F), g[1], even);
  to[2] = NegMulAdd(splat(0.5F), g[1], even);
  to[3] = g[2];
}

HWY_INLINE void evaluate(const Floats (&g)[3], Floats (&to)[6]) {
  const Floats near_even = Mul(Add(Add(g[0], g[0]), g[2]), splat(-1.F / 3));
  const Floats far_even = Mul(Add(Add(g[2], g[2]), g[0]), splat(1.F / 6));
  const Floats near_odd = splat(static_cast<float>(kNearPoint / -1.5));
  const Floats far_odd = splat(static_cast<float>(kFarPoint / 6));
  to[0] = g[0];
  to[1] = MulAdd(near_odd, g[1], near_even);
  to[2] = NegMulAdd(near_odd, g[1], near_even);
  to[3] = MulAdd(far_odd, g[1], far_even);
  to[4] = NegMulAdd(far_odd, g[1], far_even);
  to[5] = g[2];
}

/// Applies `transform` down the columns and then along the rows of a square, whose places are `stride` apart.
template <int kFrom, int kTo, typename Place, typename Load, typename Transform, typename Store>
HWY_INLINE void transform_square(Place first, int64_t stride, Load load, Transform transform, Store store) {
  Floats halfway[kTo][kFrom];
  Floats results[kTo];
  WEFTNN_UNROLL for (int x = 0; x < kFrom; ++x, first = opaque(first + stride)) {
    Floats column[kFrom];
    Place place = first;
    WEFTNN_UNROLL for (int y = 0; y < kFrom; ++y, place = opaque(place + kFrom * stride)) column[y] = held(load(place));
    transform(column, results);
    WEFTNN_UNROLL for (int y = 0; y < kTo; ++y) halfway[y][x] = results[y];
  }
  WEFTNN_UNROLL for (int y = 0; y < kTo; ++y) {
    transform(halfway[y], results);
    WEFTNN_UNROLL for (int x = 0; x < kTo; ++x) store(y, x, results[x]);
  }
}

/// Stores a sum that already has its bias at `output + at`, with the rest of the Finish.
template <typename Access>
HWY_INLINE void store_finished(Floats sum, const Finish& finish, float* output, int64_t at, const Access& access) {
  if (finish.addend != nullptr) sum = Add(sum, access.load(finish.addend + at));
  if (finish.clamps) sum = clamp(sum, splat(finish.low), splat(finish.high));
  access.store(sum, output + at);
}

template <int kSide>
void transform_filter(const WinogradFilter filter) {
  for (int64_t i = 0; i < filter.count; i += kLanes) {
    float* to = filter.output + i;
    transform_square<3, kSide + 2>(
        filter.taps + i, filter.tap_stride, [](const float* tap) WEFTNN_INLINE { return Load(kF32, tap); },
        [](const auto& from, auto& into) WEFTNN_INLINE { evaluate(from, into); },
        [&](int, int, Floats value) WEFTNN_INLINE {
          Store(value, kF32, to);
          to = opaque(to + filter.position_stride);
        });
  }
}

template <int kSide>
void transform_input(const WinogradInput tile) {
  for_vectors(tile.channels, [&](int64_t channel, const auto& access) WEFTNN_INLINE {
    float* to = tile.output + channel;
    transform_square<kSide + 2, kSide + 2>(
        tile.pixels, tile.pixels_stride,
        [&](const float* const* pixel) WEFTNN_INLINE { return access.load(*pixel + tile.first_channel + channel); },
        [](const auto& from, auto& into) WEFTNN_INLINE { spread(from, into); },
        [&](int, int, Floats value) WEFTNN_INLINE {
          Store(value, kF32, to);
          to = opaque(to + tile.position_stride);
        });
  });
}

template <int kSide>
bool transform_output(const WinogradOutput tile) {
  const Finish& finish = tile.finish;
  Floats poison = Zero(kF32);  // becomes NaN when anything but a finite number is multiplied by zero
  for_vectors(tile.channels, [&](int64_t channel, const auto& access) WEFTNN_INLINE {
    const Floats bias = finish.bias != nullptr ? access.load(finish.bias + channel) : Zero(kF32);
    int64_t at = 0;
    transform_square<kSide + 2, kSide>(
        tile.products + channel, tile.position_stride,
        [&](const float* from) WEFTNN_INLINE { return access.load(from); },
        [](const auto& from, auto& into) WEFTNN_INLINE { collect(from, into); },
        [&](int y, int x, Floats value) WEFTNN_INLINE {
          at = opaque(x == 0 ? y * tile.row_stride + channel : at + tile.pixel_stride);
          if (HWY_UNLIKELY(y >= tile.rows || x >= tile.pixels)) return;
          poison = Or(poison, Mul(value, Zero(kF32)));
          store_finished(Add(value, bias), finish, tile.output, at, access);
        });
  });
  return AllFalse(kF32, IsNaN(poison));
}

}  // namespace

void winograd_filter(const WinogradFilter& filter) {
  return filter.side == 2 ? transform_filter<2>(filter) : transform_filter<4>(filter);
}

void winograd_input(const WinogradInput& tile) {
  return tile.side == 2 ? transform_input<2>(tile) : transform_input<4>(tile);
}

bool winograd_output(const WinogradOutput& tile) {
  return tile.side == 2 ? transform_output<2>(tile) : transform_output<4>(tile);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
