#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

template <typename Access>
HWY_INLINE Floats load_bias(const DepthwiseRow& row, int64_t channel, const Access& access) {
  return row.finish.bias != nullptr ? access.load(row.finish.bias + channel) : Zero(kF32);
}

/// For small square windows. With the weights in registers it slides along the row, loads each input once, and adds it
/// to every output whose window holds it.
template <int kSide, int kStride, typename Access>
HWY_INLINE void slide(const DepthwiseRow& row, int64_t channel, const Access& access) {
  constexpr int kOpen = (kSide + kStride - 1) / kStride;  // outputs that are under way at once
  HWY_ALIGN static constexpr float kZeros[kLanes] = {};
  const int64_t channels = row.channels;

  Floats weights[kSide][kSide];
  const float* lines[kSide];
  int64_t offset_masks[kSide];  // a line of padding stays on kZeros
  WEFTNN_UNROLL for (int y = 0; y < kSide; ++y) {
    WEFTNN_UNROLL for (int x = 0; x < kSide; ++x) weights[y][x] =
        access.load(row.filter + (y * kSide + x) * channels + channel);
    lines[y] = row.input[y] != nullptr ? row.input[y] + channel : kZeros;
    offset_masks[y] = row.input[y] != nullptr ? -1 : 0;
  }
  const Floats bias = load_bias(row, channel, access);
  Floats sums[kOpen];  // the newest first
  WEFTNN_UNROLL for (Floats& sum : sums) sum = bias;

  int64_t column = -row.left_padding;
  for (int64_t x = 1 - kOpen; x < row.output_width; ++x) {
    WEFTNN_UNROLL for (int phase = 0; phase < kStride; ++phase, ++column) {
      const auto accumulate = [&](auto load) WEFTNN_INLINE {
        WEFTNN_UNROLL for (int y = 0; y < kSide; ++y) {
          const Floats value = load(y);
          WEFTNN_UNROLL for (int tap = phase; tap < kSide; tap += kStride) {
            sums[tap / kStride] = MulAdd(value, weights[y][tap], sums[tap / kStride]);
          }
        }
      };
      if (HWY_LIKELY(static_cast<uint64_t>(column) < static_cast<uint64_t>(row.input_width))) {
        accumulate([&](int y) WEFTNN_INLINE { return access.load(lines[y] + (column * channels & offset_masks[y])); });
      } else {
        accumulate([](int) WEFTNN_INLINE { return Zero(kF32); });
      }
    }
    if (x >= 0) store_finished(sums[kOpen - 1], row.finish, row.output, x * channels + channel, access);
    WEFTNN_UNROLL for (int i = kOpen - 1; i > 0; --i) sums[i] = sums[i - 1];
    sums[0] = bias;
  }
}

template <int kSide, int kStride>
HWY_NOINLINE void slide_row(const DepthwiseRow row) {  // by value, so that no store can be thought to change it
  for_vectors(row.channels,
              [&](int64_t channel, const auto& access) WEFTNN_INLINE { slide<kSide, kStride>(row, channel, access); });
}

/// Neighbouring outputs that share the load of each weight.
constexpr int kPixels = 8;

/// For any window. Without kAtEdge, all kPixels outputs exist and none of their taps is padding.
template <bool kAtEdge, typename Access>
HWY_INLINE void convolve_pixels(const DepthwiseRow& row, int64_t x, int64_t channel, const Access& access) {
  const int64_t channels = row.channels;
  Floats sums[kPixels];
  WEFTNN_UNROLL for (Floats& sum : sums) sum = load_bias(row, channel, access);
  const float* filter = row.filter + channel;
  for (int64_t y = 0; y < row.window_height; ++y) {
    const float* line = row.input[y];
    const auto width = static_cast<uint64_t>(line != nullptr ? row.input_width : 0);
    for (int64_t tap = 0; tap < row.window_width; ++tap, filter += channels) {
      const Floats weight = access.load(filter);
      WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
        const int64_t column = (x + p) * row.stride + tap * row.dilation - row.left_padding;
        const bool is_padding = kAtEdge && static_cast<uint64_t>(column) >= width;
        sums[p] = MulAdd(is_padding ? Zero(kF32) : access.load(line + column * channels + channel), weight, sums[p]);
      }
    }
  }
  WEFTNN_UNROLL for (int p = 0; p < kPixels; ++p) {
    if (kAtEdge && x + p >= row.output_width) break;
    store_finished(sums[p], row.finish, row.output, (x + p) * channels + channel, access);
  }
}

HWY_NOINLINE void convolve_row(const DepthwiseRow row) {
  bool has_padding_line = false;
  for (int64_t y = 0; y < row.window_height; ++y) has_padding_line |= row.input[y] == nullptr;
  const int64_t span = (kPixels - 1) * row.stride + (row.window_width - 1) * row.dilation + 1;
  for (int64_t x = 0; x < row.output_width; x += kPixels) {
    const int64_t first = x * row.stride - row.left_padding;
    const bool at_edge =
        has_padding_line || first < 0 || first + span > row.input_width || x + kPixels > row.output_width;
    for_vectors(row.channels, [&](int64_t channel, const auto& access) WEFTNN_INLINE {
      return at_edge ? convolve_pixels<true>(row, x, channel, access) : convolve_pixels<false>(row, x, channel, access);
    });
  }
}

}  // namespace

void depthwise(const DepthwiseRow& row) {
  const auto is = [&](int side, int stride) {
    return row.window_height == side && row.window_width == side && row.stride == stride && row.dilation == 1;
  };
  if (is(3, 1)) return slide_row<3, 1>(row);
  if (is(3, 2)) return slide_row<3, 2>(row);
  if (is(5, 1)) return slide_row<5, 1>(row);
  if (is(5, 2)) return slide_row<5, 2>(row);
  if (is(7, 1)) return slide_row<7, 1>(row);
  return convolve_row(row);
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
