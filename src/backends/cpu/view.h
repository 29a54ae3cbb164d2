#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "core/shape.h"

namespace weft::cpu {

/// A place in one of a plan's buffers, whose own addresses are known only during a run.
struct Address {
  int buffer = 0;
  int64_t offset = 0;  ///< In bytes.

  Address operator+(int64_t bytes) const { return {buffer, offset + bytes}; }
};

/// A strided array. Strides count elements, and may be zero or negative.
struct View {
  Address address;
  DataType type = DataType::kFloat32;
  Extents extents;
  Extents strides;

  [[nodiscard]] int rank() const { return static_cast<int>(extents.size()); }
  [[nodiscard]] int64_t size() const { return element_count(extents); }
  [[nodiscard]] bool is_dense() const;
  /// Whether elements along the last axis are neighbours.
  [[nodiscard]] bool has_dense_rows() const { return extents.empty() || extents.back() == 1 || strides.back() == 1; }

  [[nodiscard]] View transposed(const Axes& permutation) const;
  /// To a shape of the same rank.
  [[nodiscard]] View broadcast(const Extents& to) const;
  [[nodiscard]] View sliced(int axis, int64_t start, int64_t extent, int64_t step = 1) const;
  /// Empty if strides can't express it.
  [[nodiscard]] std::optional<View> reshaped(const Extents& to) const;

  /// The element offset of each position in the leading axes, broadcast to `batch`, in row-major order.
  [[nodiscard]] Extents batch_offsets(std::span<const int64_t> batch) const;
};

}  // namespace weft::cpu
