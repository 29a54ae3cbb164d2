// Operators that summarize the elements along some axes.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "backends/reference/statistics.h"
#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// Stores `summarize` of each run of elements along `axes`.
template <typename T, typename Summarize>
void reduce(const Step& step, const Axes& axes, Summarize summarize) {
  const std::vector<T> values = load_transposed<T>(step.input(), concatenated(other_axes(axes, step.rank()), axes));
  const int64_t count = element_count(pick(step.input().extents(), axes));
  for (int64_t i = 0; i < step.result().size(); ++i) {
    store(step.result(), i, summarize(std::vector<T>(values.begin() + i * count, values.begin() + (i + 1) * count)));
  }
}

Axes reduced_axes(const Step& step) { return step.axes("axes", axis_range(0, step.rank())); }

template <typename Summarize>
Rule float_reduction(Summarize summarize) {
  return [=](const Step& step) { reduce<double>(step, reduced_axes(step), summarize); };
}

template <typename Summarize>
Rule reduction(Summarize summarize) {
  return [=](const Step& step) {
    with_wide_type(step.input().type(), [&]<typename T>(T) { reduce<T>(step, reduced_axes(step), summarize); });
  };
}

/// `start` is the result for no elements, before it is fitted to the type.
template <typename Combine>
Rule fold(Number start, Combine combine) {
  return [=](const Step& step) {
    with_wide_type(step.input().type(), [&]<typename T>(T) {
      const T first = load<T>(start, step.input().type());
      reduce<T>(step, reduced_axes(step),
                [&](const std::vector<T>& x) { return std::accumulate(x.begin(), x.end(), first, combine); });
    });
  };
}

/// The position of the first element that no other `beats`. NaN beats every number.
template <typename Beats>
Rule position_of_extreme(Beats beats) {
  return [=](const Step& step) {
    with_wide_type(step.input().type(), [&]<typename T>(T) {
      reduce<T>(step, {step.axis()}, [&](const std::vector<T>& x) {
        const auto nan = std::ranges::find_if(x, [](T value) { return is_nan(value); });
        return Integer{(nan != x.end() ? nan : std::min_element(x.begin(), x.end(), beats)) - x.begin()};
      });
    });
  };
}

double log_sum_exp(const std::vector<double>& values) {
  const double largest = values.empty() ? -kInfinity : maximum(values);
  if (!std::isfinite(largest)) return largest;
  return largest + std::log(sum_of(values, [&](double x) { return std::exp(x - largest); }));
}

/// Combines each element along the axis with the result for the one before it, or with `start`.
template <typename T, typename Combine>
void accumulate(const Step& step, T start, Combine combine, bool exclusive = false, bool reversed = false) {
  const int axis = step.axis();
  const int64_t length = step.input().extents()[axis];
  Offsets offsets = offsets_along(step.input().extents(), concatenated(other_axes({axis}, step.rank()), {axis}));
  if (reversed) std::ranges::reverse(offsets);
  const std::vector<T> values = load<T>(step.input(), offsets);
  T total = start;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    const T before = i % length == 0 ? start : total;
    total = combine(before, values[i]);
    store(step.result(), offsets[i], exclusive ? before : total);
  }
}

void cumulative_sum(const Step& step) {
  with_wide_type(step.input().type(), [&](auto zero) {
    accumulate(step, zero, std::plus(), step.call.flag("exclusive"), step.call.flag("reversed"));
  });
}

void cumulative_product(const Step& step) {
  with_wide_type(step.input().type(),
                 [&]<typename T>(T) { accumulate(step, T{1}, [](T a, T b) { return times(a, b); }); });
}

void cumulative_log_sum_exp(const Step& step) {
  accumulate(step, -kInfinity, [](double a, double b) { return log_sum_exp({a, b}); });
}

}  // namespace

Rules reduction_rules() {
  return {
      {"reduceSum", reduction([](const auto& x) { return sum(x); })},
      {"reduceSumSquare", reduction([](const auto& x) { return sum_of_squares(x); })},
      {"reduceL1", fold(0, [](auto total, auto x) { return total + magnitude(x); })},
      {"reduceProduct", fold(1, [](auto a, auto b) { return times(a, b); })},
      {"reduceMax", fold(-kInfinity, [](auto a, auto b) { return greater_of(a, b); })},
      {"reduceMin", fold(kInfinity, [](auto a, auto b) { return lesser_of(a, b); })},
      {"reduceMean", float_reduction(mean)},
      {"reduceL2", float_reduction(l2_norm)},
      {"reduceLogSum", float_reduction([](const std::vector<double>& x) { return std::log(sum(x)); })},
      {"reduceLogSumExp", float_reduction(log_sum_exp)},
      {"cumulativeSum", cumulative_sum},
      {"cumulativeProduct", cumulative_product},
      {"cumulativeLogSumExp", cumulative_log_sum_exp},
      {"argMin", position_of_extreme(std::less())},
      {"argMax", position_of_extreme(std::greater())},
  };
}

}  // namespace weft::reference
