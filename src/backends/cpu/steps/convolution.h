// The ways to convolve. Each takes a Conv node and gives the Operation that replaces it.
#pragma once

#include "backends/cpu/planner.h"
#include "backends/cpu/steps/window.h"

namespace weft::cpu {

/// For any convolution.
prim::Value direct_convolution(const prim::Value& node, const Machine& machine);
/// Null unless each group gives as many channels as it takes, and a vector holds whole groups.
prim::Value depthwise_convolution(const prim::Value& node, const Machine& machine);
bool suits_winograd(const prim::Conv& conv, int64_t channels);
/// Null unless it applies, is cheaper, and its larger weights are worth their memory.
prim::Value winograd_convolution(const prim::Value& node, const Machine& machine);
/// Plans a DirectConvolution in Winograd's way, if that is cheaper even with the filter to transform in each run.
bool plan_as_winograd(Planner& planner, const prim::Conv& conv);

/// Finds the pixels under a window, which are the segments of a row of a product. No copy of them is ever made.
struct WindowReader {
  Address image;
  Address zeros;  ///< A pixel of padding.
  Slide down, across;
  int64_t channels;

  /// For `count` output pixels from `first` on, counted through all images.
  void operator()(const Frame& frame, int64_t first, int64_t count, const float** table) const;
};

/// `image` is dense, and `segment` is how many floats are read from each pointer.
WindowReader read_windows(Planner& planner, const View& image, const Slide& down, const Slide& across, int64_t segment);

}  // namespace weft::cpu
