// Operators on whole rows follow their definitions in interval arithmetic.
#include "backends/reference/values.h"
#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

using reference::Offsets;
using reference::offsets_along;

/// The input's bounds, after `change` has been applied in place to each row of them along `axes`, in order.
template <typename Change>
Intervals change_rows(const Step& step, const Axes& axes, Change change) {
  Intervals x = step.bounds();
  const Offsets members = offsets_along(step.extents(), axes);
  Intervals row(members.size());
  for (const int64_t start : offsets_along(step.extents(), other_axes(axes, step.rank()))) {
    for (size_t i = 0; i < row.size(); ++i) row[i] = x[start + members[i]];
    change(row);
    for (size_t i = 0; i < row.size(); ++i) x[start + members[i]] = row[i];
  }
  return x;
}

Intervals softmax(const Step& step) {
  constexpr double kDroppedByAttention = 1.1e-30;
  return change_rows(step, {step.axis()}, [](Intervals& row) {
    if (std::ranges::any_of(row, &Interval::is_unknown)) return row.assign(row.size(), Interval::unknown());
    // Any shift gives the same quotients. A back end's own is within `spread` of this one.
    const Interval top = std::ranges::max(row, {}, &Interval::high);
    const double spread = top.is_finite() ? top.high - std::ranges::max(row, {}, &Interval::low).low : 0;
    for (Interval& x : row) x = exp(widened(x - top.high, 0, spread * kUlp));
    const Interval total = sum(row);
    for (Interval& x : row) {
      x = widened(x / total, 1, x.high == 0 ? 0 : kSubnormal);
      if (x.is_finite() && x.low < kDroppedByAttention) x.low = 0;
    }
  });
}

/// An operand whose axes are the input's `axes`, in that order, repeated along the input's others.
Intervals spread(const Step& step, std::string_view name, double fallback, const Axes& axes) {
  const Estimate* operand = step.operand(name);
  return change_rows(step, axes,
                     [&](Intervals& row) { row = operand ? operand->bounds : Intervals(row.size(), fallback); });
}

Intervals scale_and_shift(const Step& step, Intervals x, const Axes& axes) {
  const Intervals scale = spread(step, "scale", 1, axes);
  const Intervals bias = spread(step, "bias", 0, axes);
  // A back end may multiply by a reciprocal, and apply the scale to that.
  for (size_t i = 0; i < x.size(); ++i) x[i] = widened(x[i] * scale[i], 1) + bias[i];
  return x;
}

Intervals standardized(const Step& step, const Axes& axes) {
  const Interval epsilon = rounded(step.call.real("epsilon"));
  return change_rows(step, axes, [&](Intervals& row) {
    const auto count = static_cast<double>(row.size());
    const Interval mean = sum(row) / count;
    Intervals squares;
    for (Interval& x : row) {
      x = row.size() == 1 && x.is_finite() ? 0 : x - mean;
      squares.push_back(square(x));
    }
    const Interval deviation = sqrt(sum(squares) / count + epsilon);
    for (Interval& x : row) x = x / deviation;
  });
}

Intervals batch_normalization(const Step& step) {
  const Axes axes = {step.axis()};
  const Intervals mean = spread(step, "mean", 0, axes);
  const Intervals variance = spread(step, "variance", 1, axes);
  const Interval epsilon = rounded(step.call.real("epsilon"));
  Intervals x = step.bounds();
  for (size_t i = 0; i < x.size(); ++i) x[i] = (x[i] - mean[i]) / sqrt(variance[i] + epsilon);
  return scale_and_shift(step, x, axes);
}

Intervals instance_normalization(const Step& step) {
  const int channels = static_cast<int>(step.call.choice("layout").find('c'));
  return scale_and_shift(step, standardized(step, other_axes({0, channels}, 4)), {channels});
}

Intervals layer_normalization(const Step& step) {
  const Axes axes = step.call.axes_or("axes", axis_range(1, step.rank()));
  return scale_and_shift(step, standardized(step, axes), axes);
}

Intervals product(const Step& step) {
  Intervals result;
  change_rows(step, step.call.axes_or("axes", axis_range(0, step.rank())), [&](const Intervals& row) {
    // In some order, the large factors come first and overflow, or last and magnify an underflow.
    Interval large = 1;
    Interval small = 1;
    double growth = 1;
    for (const Interval& x : row) {
      Interval& part = x.magnitude() < 1 ? small : large;
      part = part * x;
      if (x.is_finite()) growth *= std::max(x.magnitude(), 1.0);
    }
    const bool may_vanish = abs(small).low < std::numeric_limits<float>::min() && small.magnitude() != 0;
    const bool overflows = growth > std::numeric_limits<float>::max() / 2;
    const double underflow = may_vanish ? growth * kSubnormal * static_cast<double>(row.size()) : 0;
    result.push_back(overflows ? Interval::unknown() : widened(large * small, 0, underflow));
  });
  return result;
}

/// The position is known if no other element can take the place of the one that the reference found.
Rule position_of_extreme(bool largest) {
  return [=](const Step& step) {
    Intervals result;
    change_rows(step, {step.axis()}, [&](const Intervals& row) {
      const Interval& best = row[step.result().at(std::ssize(result)).as<int64_t>()];
      const auto is_rival = [&](const Interval& x) {
        if (x.is_unknown()) return true;
        if (&x == &best || (x.is_point() && best.is_point())) return false;
        const double lead = largest ? best.low - x.high : x.low - best.high;
        return &x < &best ? lead <= 0 : lead < 0;
      };
      result.push_back(std::ranges::any_of(row, is_rival) ? Interval::unknown() : 0);
    });
    return result;
  };
}

}  // namespace

Rules rowwise_rules() {
  return {
      {"softmax", softmax},
      {"batchNormalization", batch_normalization},
      {"instanceNormalization", instance_normalization},
      {"layerNormalization", layer_normalization},
      {"reduceProduct", product},
      {"argMax", position_of_extreme(true)},
      {"argMin", position_of_extreme(false)},
  };
}

}  // namespace weft::random_graphs
