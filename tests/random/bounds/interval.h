// Interval arithmetic that encloses both the exact result and what float32 arithmetic makes of it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <span>
#include <vector>

namespace weft::random_graphs {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// The largest relative size of a unit in the last place of a float32.
inline constexpr double kUlp = 0x1p-23;
inline constexpr double kSubnormal = std::numeric_limits<float>::denorm_min();

/// The values that an element may take: a finite range, or one infinity, or NaN, or anything at all.
struct Interval {
  Interval(double point = 0) : low(point), high(point) {}
  Interval(double from, double to) : low(from), high(to) {}
  /// For an element that is left out of the comparison.
  static Interval unknown() { return {-kInfinity, kInfinity}; }

  [[nodiscard]] bool is_unknown() const { return low == -kInfinity && high == kInfinity; }
  [[nodiscard]] bool is_finite() const { return std::isfinite(low); }
  [[nodiscard]] bool is_point() const { return !(low < high); }
  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] bool contains(double x) const {
    return std::isnan(x) ? std::isnan(low) || is_unknown() : low <= x && x <= high;
  }

  double low, high;
};
using Intervals = std::vector<Interval>;

/// The least interval around `values`. It is unknown if they lie on both sides of an overflow or of a domain's edge.
Interval hull(std::initializer_list<double> values);
/// Allows for an error of `ulps` in float32, plus `absolute`.
Interval widened(Interval x, double ulps, double absolute = 0);
/// Allows for one rounding, and for one more where a pass has moved it. A result that float32 holds exactly stays.
Interval rounded(Interval x);
/// What `x` may be after rounding to float16, and before: a back end may keep float32 between operators.
Interval maybe_float16(Interval x);

/// The image of `x` under a function that is monotonic on either side of `turn`.
template <typename Function>
Interval image(Interval x, Function function, double turn = kNan) {
  if (x.is_unknown()) return x;
  if (x.is_point()) return function(x.low);
  if (x.low < turn && turn < x.high) return hull({function(x.low), function(turn), function(x.high)});
  return hull({function(x.low), function(x.high)});
}

/// The image of a box under a function that is monotonic in each argument.
template <typename Function>
Interval image(Interval a, Interval b, Function function) {
  if (a.is_unknown() || b.is_unknown()) return Interval::unknown();
  if (a.is_point() && b.is_point()) return function(a.low, b.low);
  return hull({function(a.low, b.low), function(a.low, b.high), function(a.high, b.low), function(a.high, b.high)});
}

/// The result of a function with steps: unknown unless all of the argument lies on one of them.
inline Interval on_one_step(Interval x) { return x.is_point() ? x : Interval::unknown(); }

Interval operator+(Interval a, Interval b);
Interval operator-(Interval a, Interval b);
Interval operator*(Interval a, Interval b);
Interval operator/(Interval a, Interval b);
Interval abs(Interval x);
Interval square(Interval x);
Interval sqrt(Interval x);
Interval exp(Interval x);
Interval log(Interval x);
Interval relu(Interval x);
Interval sigmoid(Interval x);
Interval tanh(Interval x);

/// The error of a float32 sum of `terms` products in any order, in ULP of the sum of their magnitudes.
double summation_ulps(int64_t terms);
Interval sum(std::span<const Interval> terms);

}  // namespace weft::random_graphs
