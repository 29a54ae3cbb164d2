// Reads how a Resize or an Upsample changes each axis, from its scales, sizes and roi.
#pragma once

#include <optional>
#include <vector>

#include "formats/onnx/converters/formula.h"
#include "formats/onnx/node.h"

namespace weft::onnx {

/// Of int64 scalars, which keep positions exact on any image.
struct Fraction {
  Formula numerator, denominator;
};

/// The part of an axis that is kept, as float32 scalars that run from 0 to 1.
struct Crop {
  Formula start, end;
};

struct ResizedAxis {
  int axis;
  Dim from, to;
  Fraction scale;
  bool is_stretched;  ///< The scale is known to be just to / from.
  /// Twice a bound below scale * from.
  Dim least_halves = to * 2;
  std::optional<Crop> crop{};
};

/// Leaves out the axes that are known to stay as they are. `crops` says whether the roi applies.
std::vector<ResizedAxis> read_resized_axes(Node& n, bool crops);

}  // namespace weft::onnx
