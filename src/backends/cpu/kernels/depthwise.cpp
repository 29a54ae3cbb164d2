#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Neighbouring outputs that share the load of each weight. Their sums are enough to keep the multipliers busy.
constexpr int kPixels = 8;
using Sums = Floats[kPixels];

/// The outputs from `x` on, of the row whose window lies on `lines`.
struct Pixels {
  const float* const* lines;
  int64_t x, count;
};

/// For a window whose width and stride are known. Each input is loaded once, for all the outputs that have it in their
/// windows. Padding is skipped, which is most of the work on a small image.
template <int kTaps, int kStride>
class SlidingWindow {
 public:
  HWY_INLINE SlidingWindow(const DepthwiseBand& band, const Pixels& pixels)
      : first_(pixels.x * kStride - band.left_padding) {
    const auto bits_below = [](int64_t end) WEFTNN_INLINE { return (1U << larger(smaller(end, kSpan), 0)) - 1; };
    inside_ =
        bits_below(smaller(band.input_width - first_, (pixels.count - 1) * kStride + kTaps)) & ~bits_below(-first_);
  }

  template <typename Access, typename Pick>
  HWY_INLINE void add_line(const DepthwiseBand& band, const float* line, int64_t channel, const float* filter,
                           const Access& access, Pick pick, Sums& sums) const {
    if (line == nullptr) return;
    Floats weights[kTaps];
    WEFTNN_UNROLL for (int tap = 0; tap < kTaps; ++tap) weights[tap] =
        held(access.load(filter + tap * band.group * band.stride));
    const float* from = line + first_ * band.stride + channel;
    const auto add_columns = [&](uint32_t inside) WEFTNN_INLINE {
      WEFTNN_UNROLL for (int column = 0; column < kSpan; ++column, from = opaque(from + band.stride)) {
        if (HWY_UNLIKELY((inside & 1U << column) == 0)) continue;
        const Floats value = held(pick(access.load(from)));
        WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
          const int tap = column - p * kStride;
          if (tap >= 0 && tap < kTaps) sums[p] = MulAdd(value, weights[tap], sums[p]);
        }
      }
    };
    // Only the outer columns are usually in doubt, and then the tests of the others can go.
    constexpr int kOuter = kTaps / 2;
    constexpr uint32_t kInner = (1U << (kSpan - kOuter - kStride)) - (1U << kOuter);
    const uint32_t inside = opaque(inside_);
    return (inside & kInner) == kInner ? add_columns(inside | kInner) : add_columns(inside);
  }

 private:
  static constexpr int kSpan = (kPixels - 1) * kStride + kTaps;

  int64_t first_;
  uint32_t inside_;  // a bit for each column
};

class AnyWindow {
 public:
  HWY_INLINE AnyWindow(const DepthwiseBand& band, const Pixels& pixels)
      : first_(pixels.x * band.window_stride - band.left_padding) {}

  template <typename Access, typename Pick>
  HWY_INLINE void add_line(const DepthwiseBand& band, const float* line, int64_t channel, const float* filter,
                           const Access& access, Pick pick, Sums& sums) const {
    const auto width = static_cast<uint64_t>(line != nullptr ? band.input_width : 0);
    for (int64_t tap = 0; tap < band.window_width; ++tap) {
      const Floats weight = access.load(filter + tap * band.group * band.stride);
      int64_t column = first_ + tap * band.dilation;
      WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p, column += band.window_stride) {
        const bool is_inside = HWY_LIKELY(static_cast<uint64_t>(column) < width);
        sums[p] =
            MulAdd(is_inside ? pick(access.load(line + column * band.stride + channel)) : Zero(kF32), weight, sums[p]);
      }
    }
  }

 private:
  int64_t first_;
};

/// `at` is where they go in the output.
template <typename Window, bool kGroups>
HWY_INLINE void convolve_pixels(const DepthwiseBand& band, const Pixels& pixels, int64_t at) {
  const Window window(band, pixels);
  const Finish& finish = band.finish;
  for_vectors(band.channels, [&](int64_t channel, const auto& access) WEFTNN_INLINE {
    const Floats bias = finish.bias != nullptr ? access.load(finish.bias + channel) : Zero(kF32);
    Sums sums;
    WEFTNN_UNROLL for (Floats& sum : sums) sum = bias;
    const float* filter = band.filter + channel;
    for (int64_t y = 0; y < band.window_height; ++y, filter += band.window_width * band.group * band.stride) {
      // Each lane takes the members of its own group in turn.
      for (int member = 0; member < (kGroups ? band.group : 1); ++member) {
        const auto lanes = Add(And(Iota(kI32, 0), Set(kI32, static_cast<int32_t>(-band.group))), Set(kI32, member));
        const auto pick = [&](Floats x)
                              WEFTNN_INLINE { return kGroups ? TableLookupLanes(x, IndicesFromVec(kF32, lanes)) : x; };
        window.add_line(band, pixels.lines[y], band.first_channel + channel, filter + member * band.stride, access,
                        pick, sums);
      }
    }
    const auto for_outputs = [&](auto body) WEFTNN_INLINE {
      int64_t offset = at + channel;
      WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p, offset = opaque(offset + band.stride)) {
        if (HWY_UNLIKELY(p == pixels.count)) break;
        body(sums[p], offset);
      }
    };
    if (finish.addend != nullptr) {
      for_outputs([&](Floats& sum, int64_t i) WEFTNN_INLINE { sum = Add(sum, access.load(finish.addend + i)); });
    }
    if (finish.clamps) {
      WEFTNN_UNROLL for (Floats& sum : sums) sum = clamp(sum, splat(finish.low), splat(finish.high));
    }
    for_outputs([&](Floats sum, int64_t i) WEFTNN_INLINE { access.store(sum, band.output + i); });
  });
}

template <typename Window, bool kGroups = false>
HWY_NOINLINE void convolve(const DepthwiseBand band) {  // by value, so that no store can be thought to change it
  for (int64_t row = 0; row < band.rows; ++row) {
    for (int64_t x = 0; x < band.output_width; x += kPixels) {
      const Pixels pixels = {band.lines + row * band.window_height, x, smaller(band.output_width - x, kPixels)};
      convolve_pixels<Window, kGroups>(band, pixels, (row * band.output_width + x) * band.stride);
    }
  }
}

}  // namespace

void depthwise(const DepthwiseBand& band) {
  const auto is = [&](int taps, int stride) {
    return band.filter_is_finite && band.window_width == taps && band.window_stride == stride && band.dilation == 1;
  };
  if (band.group > 1) {
    if (is(3, 1)) return convolve<SlidingWindow<3, 1>, true>(band);
    return is(3, 2) ? convolve<SlidingWindow<3, 2>, true>(band) : convolve<AnyWindow, true>(band);
  }
  if (is(3, 1)) return convolve<SlidingWindow<3, 1>>(band);
  if (is(3, 2)) return convolve<SlidingWindow<3, 2>>(band);
  if (is(5, 1)) return convolve<SlidingWindow<5, 1>>(band);
  if (is(5, 2)) return convolve<SlidingWindow<5, 2>>(band);
  if (is(7, 1)) return convolve<SlidingWindow<7, 1>>(band);
  return convolve<AnyWindow>(band);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
