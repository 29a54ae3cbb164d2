#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// Neighbouring outputs that are computed together, so that each weight and input is loaded once for all of them.
constexpr int kPixels = 8;

/// One vector of channels of up to kPixels outputs from `x` on. A kWidth of 0 stands for any window, stride and
/// dilation. Without kAtEdge, all kPixels outputs exist and none of their columns is padding.
template <int kWidth, int kStride, bool kAtEdge, typename Access>
HWY_INLINE void convolve_pixels(const DepthwiseRow& row, int64_t x, int64_t channel, const Access& access) {
  const int64_t channels = row.channels;
  const int64_t first_column = x * row.stride - row.left_padding;
  const Finish& finish = row.finish;
  const Floats bias = finish.bias != nullptr ? access.load(finish.bias + channel) : Zero(kF32);
  Floats sums[kPixels];
  WEFTNN_UNROLL for (Floats& sum : sums) sum = bias;

  const float* filter = row.filter + channel;
  for (int64_t y = 0; y < row.window_height; ++y, filter += row.window_width * channels) {
    const float* input = row.input[y];
    const auto width = static_cast<uint64_t>(input != nullptr ? row.input_width : 0);
    const auto load = [&](int64_t column) WEFTNN_INLINE {
      if (kAtEdge && static_cast<uint64_t>(column) >= width) return Zero(kF32);
      return access.load(input + column * channels + channel);
    };
    if constexpr (kWidth == 0) {
      for (int64_t tap = 0; tap < row.window_width; ++tap) {
        const Floats weight = access.load(filter + tap * channels);
        WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
          sums[p] = MulAdd(load(first_column + p * row.stride + tap * row.dilation), weight, sums[p]);
        }
      }
    } else {
      Floats weights[kWidth];
      WEFTNN_UNROLL for (int tap = 0; tap < kWidth; ++tap) weights[tap] = access.load(filter + tap * channels);
      WEFTNN_UNROLL for (int column = 0; column < (kPixels - 1) * kStride + kWidth; ++column) {
        const Floats value = load(first_column + column);
        WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
          const int tap = column - p * kStride;
          if (tap >= 0 && tap < kWidth) sums[p] = MulAdd(value, weights[tap], sums[p]);
        }
      }
    }
  }

  WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
    if (kAtEdge && x + p >= row.output_width) break;
    const int64_t at = (x + p) * channels + channel;
    if (finish.addend != nullptr) sums[p] = Add(sums[p], access.load(finish.addend + at));
    if (finish.clamps) sums[p] = clamp(sums[p], splat(finish.low), splat(finish.high));
    access.store(sums[p], row.output + at);
  }
}

template <int kWidth, int kStride>
HWY_NOINLINE void convolve_row(const DepthwiseRow row) {  // by value, so that no store can be thought to change it
  bool has_padding_row = false;
  for (int64_t y = 0; y < row.window_height; ++y) has_padding_row |= row.input[y] == nullptr;
  const int64_t span = (kPixels - 1) * row.stride + (row.window_width - 1) * row.dilation + 1;
  const int64_t whole = row.channels / kLanes * kLanes;

  for (int64_t x = 0; x < row.output_width; x += kPixels) {
    const int64_t first_column = x * row.stride - row.left_padding;
    if (has_padding_row || first_column < 0 || first_column + span > row.input_width ||
        x + kPixels > row.output_width) {
      for (int64_t c = 0; c < whole; c += kLanes) convolve_pixels<kWidth, kStride, true>(row, x, c, Whole<float>());
    } else {
      for (int64_t c = 0; c < whole; c += kLanes) convolve_pixels<kWidth, kStride, false>(row, x, c, Whole<float>());
    }
    if (whole < row.channels) convolve_pixels<kWidth, kStride, true>(row, x, whole, Part<float>(row.channels - whole));
  }
}

}  // namespace

void depthwise(const DepthwiseRow& row) {
  const auto is = [&](int width, int stride) {
    return row.window_width == width && row.stride == stride && row.dilation == 1;
  };
  if (is(3, 1)) return convolve_row<3, 1>(row);
  if (is(3, 2)) return convolve_row<3, 2>(row);
  if (is(5, 1)) return convolve_row<5, 1>(row);
  if (is(5, 2)) return convolve_row<5, 2>(row);
  if (is(7, 1)) return convolve_row<7, 1>(row);
  return convolve_row<0, 0>(row);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
