#include "backends/cpu/view.h"

#include <utility>

namespace weft::cpu {

bool View::is_dense() const {
  int64_t expected = 1;
  for (int axis = rank() - 1; axis >= 0; --axis) {
    if (extents[axis] != 1 && strides[axis] != expected) return size() == 0;
    expected *= extents[axis];
  }
  return true;
}

View View::transposed(const Axes& permutation) const {
  return {address, type, pick(extents, permutation), pick(strides, permutation)};
}

View View::broadcast(const Extents& to) const {
  View view = {address, type, to, strides};
  for (int axis = 0; axis < rank(); ++axis) {
    if (extents[axis] == 1) view.strides[axis] = 0;
  }
  return view;
}

View View::sliced(int axis, int64_t start, int64_t extent, int64_t step) const {
  View view = *this;
  view.extents[axis] = extent;
  // Where they aren't used, the start and the step may be anything.
  if (extent > 0) view.address.offset += start * strides[axis] * byte_size(type);
  if (extent > 1) view.strides[axis] *= step;
  return view;
}

std::optional<View> View::reshaped(const Extents& to) const {
  View view = {address, type, to, dense_strides(to)};
  if (is_dense()) return view;
  // From the inside out, new axes are cut from runs of old ones that are evenly spaced together.
  int old_axis = rank() - 1;
  int64_t run = 1;
  int64_t stride = 0;
  for (int axis = view.rank() - 1; axis >= 0; --axis) {
    for (; run % to[axis] != 0; --old_axis) {
      if (extents[old_axis] == 1) continue;
      if (run == 1) stride = strides[old_axis];
      if (strides[old_axis] != stride * run) return std::nullopt;
      run *= extents[old_axis];
    }
    view.strides[axis] = stride;
    stride *= to[axis];
    run /= to[axis];
  }
  return view;
}

Extents View::batch_offsets(std::span<const int64_t> batch) const {
  Extents offsets = {0};
  for (size_t axis = 0; axis < batch.size(); ++axis) {
    Extents finer;
    finer.reserve(offsets.size() * batch[axis]);
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < batch[axis]; ++i) finer.push_back(offset + (extents[axis] == 1 ? 0 : i * strides[axis]));
    }
    offsets = std::move(finer);
  }
  return offsets;
}

}  // namespace weft::cpu
