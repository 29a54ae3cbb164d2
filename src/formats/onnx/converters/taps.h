// What resizing and sampling share: each result is a weighted sum of the elements around a point.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "formats/onnx/converters/formula.h"

namespace weft::onnx {

/// int64 positions and their float32 weights. Both broadcast to [taps, points...], where maps have long rows.
struct Taps {
  Formula positions, weights;
};

/// How an element's weight falls with its distance.
struct Kernel {
  std::optional<double> cubic{};  ///< The coefficient of Keys's cubic. Without one, it falls in a line.

  /// The distance at which it has reached 0.
  [[nodiscard]] int64_t support() const { return cubic ? 2 : 1; }
  [[nodiscard]] Formula weight(const Formula& distance) const;
};

/// The `reach` elements on either side of the points at `below + fraction`. Distances are multiplied by `scale`.
Taps taps_around(const Formula& below, const Formula& fraction, const Kernel& kernel, const Dim& reach,
                 const std::optional<Formula>& scale = std::nullopt);
/// The elements that the kernel reaches from float coordinates, which may be far outside an axis of `size`.
Taps taps_at(const Formula& coordinates, const Dim& size, const Kernel& kernel);

/// Replaces `axis` of `x` by the points, in a row. Positions are clamped. `reduction` is "add" or "max".
Formula interpolate(const Formula& x, int axis, const Taps& taps, std::string_view reduction = "add");

/// Samples x [batch, channels, ...], given each point's item of the batch and its taps on each spatial axis. Positions
/// outside read 0. The result is [points..., channels].
Formula sample(const Formula& x, const Formula& items, const std::vector<Taps>& axes,
               std::string_view reduction = "add");

}  // namespace weft::onnx
