// Operators that only choose and arrange elements, and those that make them from sizes.
#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "backends/reference/step.h"
#include "core/random.h"

namespace weft::reference {
namespace {

/// One position for each axis.
using Index = Extents;

/// Fills the result one element at a time. `trace` turns an index of the result into one of the input, which has the
/// same rank. Where that lies outside the input, the element is `outside`.
template <typename Trace>
void rearrange(const Tensor& input, Tensor& result, Trace trace, Number outside = 0) {
  const Extents result_strides = dense_strides(result.extents());
  const Extents input_strides = dense_strides(input.extents());
  Index index(result_strides.size());
  for (int64_t target = 0; target < result.size(); ++target) {
    for (size_t axis = 0; axis < index.size(); ++axis) {
      index[axis] = target / result_strides[axis] % result.extents()[axis];
    }
    trace(index);
    if (std::ranges::equal(index, input.extents(), [](int64_t i, int64_t extent) { return 0 <= i && i < extent; })) {
      copy_element(input, std::inner_product(index.begin(), index.end(), input_strides.begin(), int64_t{0}), result,
                   target);
    } else {
      result.set(target, outside);
    }
  }
}

void copy(const Step& step) { std::copy_n(step.input().data(), step.input().byte_size(), step.result().data()); }

void expand(const Step& step) {
  copy_elements(step.input(), broadcast_offsets(step.input().extents(), step.result().extents()), step.result());
}

void transpose(const Step& step) {
  const Axes ascending = axis_range(0, step.rank());
  const Axes permutation = step.axes("permutation", {ascending.rbegin(), ascending.rend()});
  copy_elements(step.input(), offsets_along(step.input().extents(), permutation), step.result());
}

void slice(const Step& step) {
  const Extents starts = step.list("starts");
  const Extents strides = step.list("strides", Extents(step.rank(), 1));
  rearrange(step.input(), step.result(), [&](Index& index) {
    for (int axis = 0; axis < step.rank(); ++axis) index[axis] = starts[axis] + index[axis] * strides[axis];
  });
}

void reverse(const Step& step) {
  const Axes axes = step.axes("axes", axis_range(0, step.rank()));
  rearrange(step.input(), step.result(), [&](Index& index) {
    for (const int axis : axes) index[axis] = step.input().extents()[axis] - 1 - index[axis];
  });
}

void tile(const Step& step) {
  rearrange(step.input(), step.result(), [&](Index& index) {
    for (int axis = 0; axis < step.rank(); ++axis) index[axis] %= step.input().extents()[axis];
  });
}

void pad(const Step& step) {
  const Extents before = step.list("beginningPadding");
  const bool repeats_edge = step.call.choice("mode") == "edge";
  const bool reflects = step.call.choice("mode") == "reflection";
  const auto trace = [&](Index& index) {
    for (int axis = 0; axis < step.rank(); ++axis) {
      const int64_t last = step.input().extents()[axis] - 1;
      int64_t& i = index[axis];
      i -= before[axis];
      if (repeats_edge) i = std::min(std::max<int64_t>(i, 0), last);
      if (reflects) i = last - std::abs(last - std::abs(i));
    }
  };
  rearrange(step.input(), step.result(), trace, step.call.number("value"));
}

void triangular(const Step& step) {
  const int64_t diagonal = step.call.integer("diagonal");
  const bool upper = step.call.flag("upper");
  rearrange(step.input(), step.result(), [&](Index& index) {
    const int64_t above = index.back() - index.end()[-2];
    if (upper ? above < diagonal : above > diagonal) index.back() = -1;
  });
}

void split(const Step& step) {
  const int axis = step.axis();
  int64_t start = 0;
  for (Tensor& part : step.results) {
    rearrange(step.input(), part, [&](Index& index) { index[axis] += start; });
    start += part.extents()[axis];
  }
}

void concat(const Step& step) {
  const Extents strides = dense_strides(step.result().extents());
  int64_t start = 0;
  for (size_t i = 0; i < step.inputs.size(); ++i) {
    const Tensor& part = step.input(i);
    const Offsets targets = strided_offsets(part.extents(), strides);
    for (int64_t j = 0; j < part.size(); ++j) copy_element(part, j, step.result(), start + targets[j]);
    start += part.extents()[step.axis()] * strides[step.axis()];
  }
}

void sizes(const Step& step) { std::ranges::copy(step.list("values"), step.result().elements<int64_t>().begin()); }

void shape(const Step& step) {
  for (int axis = 0; axis < step.rank(); ++axis) step.result().set(axis, step.input().extents()[axis]);
}

void iota(const Step& step) {
  for (int64_t i = 0; i < step.result().size(); ++i) step.result().set(i, i);
}

void random_uniform(const Step& step) {
  const RandomDraw draw(step.call.has_option("seed") ? std::optional(step.call.real("seed")) : std::nullopt, step.run);
  for (int64_t i = 0; i < step.result().size(); ++i) step.result().set(i, draw.at(i));
}

}  // namespace

Rules movement_rules() {
  return {
      {"identity", copy},
      {"reshape", copy},
      {"expand", expand},
      {"transpose", transpose},
      {"slice", slice},
      {"reverse", reverse},
      {"tile", tile},
      {"pad", pad},
      {"triangular", triangular},
      {"split", split},
      {"concat", concat},
      {"sizes", sizes},
      {"randomUniform", random_uniform},
      {"iota", iota},
      {"shape", shape},
      {"squeeze", copy},
      {"unsqueeze", copy},
  };
}

}  // namespace weft::reference
