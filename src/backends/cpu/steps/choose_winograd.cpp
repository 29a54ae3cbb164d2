// When Winograd's method pays, with which tile, and whether its transformed weights are kept.
#include <array>
#include <cmath>

#include "backends/cpu/steps/convolution.h"
#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/slices.h"
#include "backends/cpu/steps/winograd.h"

namespace weft::cpu {
namespace {

/// The side of the cheapest tile, or 0 for direct sums.
int64_t choose_side(int64_t images, int64_t height, int64_t width, int64_t channels, int64_t columns, bool is_kept) {
  constexpr double kRowsToHideWeights = 20;  // with fewer, a product waits for its weights to come from memory
  constexpr double kRowsToTransformWeights = 6;
  constexpr double kTransformCost = 16;  // of one element, in multiply-adds
  const double transforms = kTransformCost * (1 / static_cast<double>(channels) + 1 / static_cast<double>(columns));

  int64_t best = 0;
  auto least = static_cast<double>(kTaps * kTaps * images * height * width);
  for (const int64_t side : {2, 4}) {
    const auto tiles = static_cast<double>(images * ceil_div(height, side) * ceil_div(width, side));
    const double rows =
        is_kept ? std::max(tiles, kRowsToHideWeights) : tiles + kRowsToTransformWeights * std::ceil(tiles / kMostTiles);
    const double cost = static_cast<double>(positions_of(side)) * (rows + tiles * transforms);
    if (cost >= least) continue;
    least = cost;
    best = side;
  }
  return best;
}

}  // namespace

bool suits_winograd(const prim::Conv& conv, int64_t channels) {
  constexpr std::array<int64_t, 2> kOnes = {1, 1};
  const auto& [window, groups] = conv;
  return window.size == std::array{kTaps, kTaps} && window.strides == kOnes && window.dilations == kOnes &&
         groups == 1 && channels >= kLineFloats;
}

bool plan_as_winograd(Planner& planner, const prim::Conv& conv) {
  const Extents& result = planner.extents();
  const int64_t channels = planner.input(0).extents[3];
  if (!suits_winograd(conv, channels)) return false;
  const int64_t side = choose_side(result[0], result[1], result[2], channels, result[3], false);
  if (side != 0) add_winograd(planner, conv.window, side, std::nullopt, false);
  return side != 0;
}

// The batch isn't known yet, and is taken to be 1.
prim::Value winograd_convolution(const prim::Value& node, const Machine& machine) {
  constexpr int64_t kLargeMap = 64;
  constexpr int64_t kCheapToKeep = int64_t{1} << 20;  // weights
  constexpr int64_t kPixelsWorthKeeping = 2048;
  const prim::Conv& conv = *node->as<prim::Conv>();
  const prim::Value& filter = node->input(1);
  if (!filter->is_fixed()) return nullptr;
  const int64_t channels = filter->shape()[2].evaluate({});
  const int64_t columns = filter->shape()[3].evaluate({});
  if (!suits_winograd(conv, channels) || columns == 0) return nullptr;
  const std::optional<int64_t> height = node->shape()[1].constant();
  const std::optional<int64_t> width = node->shape()[2].constant();
  const int64_t side = choose_side(1, height.value_or(kLargeMap), width.value_or(kLargeMap), channels, columns, true);
  const bool narrowed =
      !node->is_fixed() && channels <= kMaxNarrowDepth && gains_from_narrowing(machine, 1, channels, columns);
  const bool keeps = narrowed || positions_of(side) * channels * columns <= kCheapToKeep ||
                     height.value_or(0) * width.value_or(0) >= kPixelsWorthKeeping;
  if (side == 0 || !keeps) return nullptr;

  const prim::Value packed = pack(filter, 0, *machine.kernels);
  const Shape shape = {positions_of(side), Panels(*machine.kernels, channels, columns).size()};
  prim::Value weights = make(TransformFilter{side, channels, columns}, {packed}, {DataType::kFloat32, shape});
  if (narrowed) weights = narrow_packed(weights, whole_depth(channels, true), columns, *machine.kernels);
  return replace(node, WinogradConvolution{conv.window, side, narrowed}, {node->input(0), packed, weights});
}

}  // namespace weft::cpu
