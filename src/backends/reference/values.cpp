#include "backends/reference/values.h"

#include <algorithm>
#include <utility>

#include "core/error.h"

namespace weft::reference {

Offsets strided_offsets(const Extents& extents, const Extents& strides) {
  if (element_count(extents) == 0) return {};
  Offsets offsets = {0};
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    Offsets deeper;
    deeper.reserve(offsets.size() * extents[axis]);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < extents[axis]; ++i) deeper.push_back(offset + i * strides[axis]);
    }
    offsets = std::move(deeper);
  }
  return offsets;
}

Offsets offsets_along(const Extents& extents, const Axes& axes) {
  return strided_offsets(pick(extents, axes), pick(dense_strides(extents), axes));
}

Offsets broadcast_offsets(const Extents& from, const Extents& to) {
  Extents strides = dense_strides(from);
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == 1) strides[axis] = 0;
  }
  return strided_offsets(to, concatenated(Extents(to.size() - from.size(), 0), strides));
}

template <typename T>
std::vector<T> load(const Tensor& tensor, const Offsets& offsets) {
  std::vector<T> values;
  values.reserve(offsets.size());
  with_type(tensor.type(), [&]<typename Stored>(Stored) {
    if constexpr (std::is_integral_v<Stored> == std::is_same_v<T, Integer>) {
      for (const int64_t offset : offsets) values.push_back(static_cast<T>(tensor.elements<Stored>()[offset]));
    } else {
      ensure(false, "floats are read as floats and integers as integers");
    }
  });
  return values;
}

template std::vector<double> load(const Tensor&, const Offsets&);
template std::vector<Integer> load(const Tensor&, const Offsets&);

void store(Tensor& tensor, int64_t offset, Integer value) {
  with_type(tensor.type(), [&]<typename Stored>(Stored) {
    if constexpr (std::is_integral_v<Stored>) {
      tensor.elements<Stored>()[offset] = static_cast<Stored>(value);
    } else {
      ensure(false, "an integer is stored as an integer");
    }
  });
}

void copy_element(const Tensor& from, int64_t source, Tensor& to, int64_t target) {
  const int64_t size = byte_size(from.type());
  std::copy_n(from.data() + source * size, size, to.data() + target * size);
}

void copy_elements(const Tensor& from, const Offsets& sources, Tensor& to) {
  for (int64_t i = 0; i < to.size(); ++i) copy_element(from, sources[i], to, i);
}

}  // namespace weft::reference
