#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/data_type.h"
#include "core/dim.h"
#include "core/small_vector.h"

namespace weft {

/// Symbolic sizes, as in a graph.
using Shape = std::vector<Dim>;
/// Concrete sizes or strides, as in a plan.
using Extents = SmallVector<int64_t, 5>;
/// Axis numbers, or a permutation of them.
using Axes = std::vector<int>;

inline constexpr int kMaxRank = 8;
/// The most bytes in one tensor: 1 TiB, which leaves room for sums and products of offsets in 64 bits.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 40;

/// What a graph knows about a value.
struct Descriptor {
  DataType type = DataType::kFloat32;
  Shape shape;

  [[nodiscard]] int rank() const { return static_cast<int>(shape.size()); }
  bool operator==(const Descriptor&) const = default;
};

/// As in `[1, 3]`.
std::string to_string(const Extents& extents);
/// As in `float32[batch, 3]`.
std::string to_string(const Descriptor& descriptor);

Dim element_count(std::span<const Dim> shape);
int64_t element_count(std::span<const int64_t> extents);
/// Throws if a size is negative or the total is past kMaxTensorBytes.
int64_t byte_size(DataType type, std::span<const int64_t> extents);

inline Shape to_shape(std::span<const int64_t> extents) { return {extents.begin(), extents.end()}; }
/// The sizes, if none depends on a named one.
std::optional<Extents> constant_extents(const Shape& shape);
Extents evaluate(const Shape& shape, const Bindings& bindings);
/// Row-major strides, in elements.
Extents dense_strides(std::span<const int64_t> extents);

/// An array seen as [outer, extent, inner] around one of its axes.
struct AxisSplit {
  int64_t outer, extent, inner;
};
inline AxisSplit split_at(std::span<const int64_t> extents, int axis) {
  return {element_count(extents.first(axis)), extents[axis], element_count(extents.subspan(axis + 1))};
}

/// first, first + 1, ..., end - 1.
Axes axis_range(int first, int end);
Axes inverse(const Axes& permutation);
/// The axes of a tensor of `rank` that are not in `axes`, ascending.
Axes other_axes(const Axes& axes, int rank);

/// items[axes[0]], items[axes[1]], ...
template <typename List>
List pick(const List& items, const Axes& axes) {
  List picked;
  picked.reserve(axes.size());
  for (const int axis : axes) picked.push_back(items[axis]);
  return picked;
}

template <typename List>
List concatenated(List first, const List& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace weft
