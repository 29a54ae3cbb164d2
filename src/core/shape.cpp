#include "core/shape.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "core/arithmetic.h"

namespace weft {

std::string to_string(const Extents& extents) { return text("[{}]", join(extents)); }

std::string to_string(const Descriptor& descriptor) { return text("{}{}", descriptor.type, descriptor.shape); }

Dim element_count(std::span<const Dim> shape) {
  return std::accumulate(shape.begin(), shape.end(), Dim(1), std::multiplies<>());
}

int64_t element_count(std::span<const int64_t> extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1}, checked_mul);
}

int64_t byte_size(DataType type, std::span<const int64_t> extents) {
  // Zeros count as ones here, so that the strides of an empty tensor can't overflow either.
  int64_t bytes = byte_size(type);
  for (const int64_t extent : extents) {
    if (extent < 0) fail("the shape [{}] has a negative size", join(extents));
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes) || bytes > kMaxTensorBytes) {
      fail("a tensor of {}[{}] is larger than the limit of {} bytes", type, join(extents), kMaxTensorBytes);
    }
  }
  if (std::ranges::count(extents, 0) > 0) return 0;
  return is_packed(type) ? ceil_div(bytes, 2) : bytes;
}

std::optional<Extents> constant_extents(const Shape& shape) {
  if (!std::ranges::all_of(shape, [](const Dim& dim) { return dim.constant().has_value(); })) return std::nullopt;
  return evaluate(shape, {});
}

Extents evaluate(const Shape& shape, const Bindings& bindings) {
  Extents extents(shape.size());
  std::ranges::transform(shape, extents.begin(), [&](const Dim& dim) { return dim.evaluate(bindings); });
  return extents;
}

Extents dense_strides(std::span<const int64_t> extents) {
  Extents strides(extents.size());
  std::exclusive_scan(extents.rbegin(), extents.rend(), strides.rbegin(), int64_t{1}, checked_mul);
  return strides;
}

Axes axis_range(int first, int end) {
  Axes axes(std::max(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Axes inverse(const Axes& permutation) {
  Axes inverted(permutation.size());
  for (int axis = 0; axis < std::ssize(permutation); ++axis) inverted[permutation[axis]] = axis;
  return inverted;
}

Axes other_axes(const Axes& axes, int rank) {
  Axes others = axis_range(0, rank);
  std::erase_if(others, [&](int axis) { return std::ranges::count(axes, axis) > 0; });
  return others;
}

}  // namespace weft
