// resample2d, with coordinates and weights as exact fractions, and interpolate.
#include <algorithm>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

struct Tap {
  int64_t position;
  int64_t weight;
};

/// The inputs that element `i` of `to` is made from. Their weights are positive, and add up to 2 * to.
std::vector<Tap> taps(int64_t i, int64_t from, int64_t to, bool linear) {
  const int64_t unit = 2 * to;
  const int64_t coordinate = std::clamp<int64_t>((2 * i + 1) * from - to, 0, (from - 1) * unit);
  const int64_t below = coordinate / unit;
  const int64_t past = coordinate % unit;
  if (linear && past != 0) return {{below, unit - past}, {below + 1, past}};
  return {{2 * past > unit ? below + 1 : below, unit}};
}

double in_units(double sum, double unit) { return sum / unit; }

/// To the nearest, with ties going up. `unit` is even.
Integer in_units(Integer sum, Integer unit) {
  const Integer raised = sum + unit / 2;
  return raised / unit - (raised % unit < 0 ? 1 : 0);
}

template <typename T>
void resample(const Step& step) {
  const Axes axes = step.axes("axes", {});
  const Axes order = concatenated(other_axes(axes, step.rank()), axes);
  const Extents from = pick(step.input().extents(), axes);
  const Extents to = pick(step.result().extents(), axes);
  const bool linear = step.call.choice("mode") == "linear";
  const std::vector<T> values = load_transposed<T>(step.input(), order);
  const Offsets targets = offsets_along(step.result().extents(), order);
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    const int64_t image = i / (to[0] * to[1]);
    T sum = -T{0};  // unlike +0, adding this keeps the sign of any zero
    for (const Tap row : taps(i / to[1] % to[0], from[0], to[0], linear)) {
      for (const Tap column : taps(i % to[1], from[1], to[1], linear)) {
        const T value = values[(image * from[0] + row.position) * from[1] + column.position];
        sum += value * static_cast<T>(row.weight) * static_cast<T>(column.weight);
      }
    }
    store(step.result(), targets[i], in_units(sum, 4 * static_cast<T>(element_count(to))));
  }
}

void interpolate(const Step& step) {
  const auto [outer, extent, inner] = split_at(step.input().extents(), step.axis());
  const int64_t count = step.input(1).extents()[0];
  const int64_t tap_count = step.input(1).extents()[1];
  const bool adds = step.call.choice("reduction") == "add";
  const std::vector<double> values = load<double>(step.input());
  const std::vector<Integer> positions = load<Integer>(step.input(1));
  const std::vector<double> weights = load<double>(step.input(2));
  for (int64_t i = 0; i < step.result().size(); ++i) {
    const int64_t first = i / inner % count * tap_count;
    double result = adds ? 0 : -kInfinity;
    for (int64_t tap = first; tap < first + tap_count; ++tap) {
      const int64_t position = std::clamp<int64_t>(static_cast<int64_t>(positions[tap]), 0, extent - 1);
      const double term = weights[tap] * values[(i / inner / count * extent + position) * inner + i % inner];
      result = adds ? result + term : greater_of(result, term);
    }
    store(step.result(), i, result);
  }
}

}  // namespace

Rules resampling_rules() {
  return {{"interpolate", interpolate},
          {"resample2d",
           [](const Step& step) { with_wide_type(step.input().type(), [&]<typename T>(T) { resample<T>(step); }); }}};
}

}  // namespace weft::reference
