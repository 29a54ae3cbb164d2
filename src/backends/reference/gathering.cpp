// Operators that read or write elements at positions that an operand gives.
#include <algorithm>

#include "backends/reference/step.h"
#include "core/error.h"

namespace weft::reference {
namespace {

/// The position that element `i` of the indices selects on an axis of `extent` elements.
int64_t resolve_index(const Step& step, int64_t i, int64_t extent) {
  const auto index = step.input(1).at(i).as<int64_t>();
  // An empty axis has nothing to clamp to.
  const bool clamps = step.call.choice("outOfRange") == "clamp" && extent > 0;
  if (!clamps && (index < -extent || index >= extent)) {
    fail("{}: index {} is outside the allowed range [{}, {}]", step.call.place(), index, -extent, extent - 1);
  }
  const int64_t nearest = std::clamp(index, -extent, extent - 1);
  return nearest < 0 ? nearest + extent : nearest;
}

// Each of these lists the elements of the input that the indices select.

Offsets along_axis(const Step& step) {
  const auto [outer, extent, inner] = split_at(step.input().extents(), step.axis());
  Offsets offsets;
  for (int64_t block = 0; block < outer; ++block) {
    for (int64_t i = 0; i < step.input(1).size(); ++i) {
      const int64_t first = (block * extent + resolve_index(step, i, extent)) * inner;
      for (int64_t j = 0; j < inner; ++j) offsets.push_back(first + j);
    }
  }
  return offsets;
}

Offsets elements(const Step& step) {
  const auto [outer, extent, inner] = split_at(step.input().extents(), step.axis());
  Extents strides = dense_strides(step.input().extents());
  strides[step.axis()] = 0;
  Offsets offsets = strided_offsets(step.input(1).extents(), strides);
  for (int64_t i = 0; i < std::ssize(offsets); ++i) offsets[i] += resolve_index(step, i, extent) * inner;
  return offsets;
}

Offsets slices(const Step& step) {
  const Extents& extents = step.input().extents();
  const Extents strides = dense_strides(extents);
  const int64_t coordinates = step.input(1).extents().back();
  Offsets offsets;
  for (int64_t i = 0; i < step.input(1).size(); i += coordinates) {
    int64_t first = 0;
    for (int axis = 0; axis < coordinates; ++axis)
      first += resolve_index(step, i + axis, extents[axis]) * strides[axis];
    for (int64_t j = 0; j < strides[coordinates - 1]; ++j) offsets.push_back(first + j);
  }
  return offsets;
}

Rule gather(Offsets (*select)(const Step&)) {
  return [=](const Step& step) { copy_elements(step.input(), select(step), step.result()); };
}

template <typename T>
T combine(std::string_view reduction, T old, T update) {
  if (reduction == "add") return old + update;
  if (reduction == "mul") return times(old, update);
  if (reduction == "min") return lesser_of(old, update);
  return reduction == "max" ? greater_of(old, update) : update;
}

Rule scatter(Offsets (*select)(const Step&)) {
  return [=](const Step& step) {
    const Offsets targets = select(step);
    with_wide_type(step.input().type(), [&]<typename T>(T) {
      std::vector<T> values = load<T>(step.input());
      const std::vector<T> updates = load<T>(step.input(2));
      for (size_t i = 0; i < targets.size(); ++i) {
        values[targets[i]] = combine(step.call.choice("reduction"), values[targets[i]], updates[i]);
      }
      store_all(step.result(), values);
    });
  };
}

}  // namespace

Rules gathering_rules() {
  return {
      {"gather", gather(along_axis)},         {"gatherElements", gather(elements)}, {"gatherND", gather(slices)},
      {"scatterElements", scatter(elements)}, {"scatterND", scatter(slices)},
  };
}

}  // namespace weft::reference
