#include "random/bounds/interval.h"

#include <functional>

#include "core/float16.h"

namespace weft::random_graphs {
namespace {

/// What the transcendental kernels may lose.
constexpr double kFunctionUlps = 4;

double overflowed(double x) { return std::isinf(static_cast<float>(x)) ? x * kInfinity : x; }

}  // namespace

Interval hull(std::initializer_list<double> values) {
  const auto is_nan = [](double x) { return std::isnan(x); };
  if (std::ranges::any_of(values, is_nan)) return std::ranges::all_of(values, is_nan) ? kNan : Interval::unknown();
  const auto [low, high] = std::minmax(values);
  return low == high || std::isfinite(high - low) ? Interval(low, high) : Interval::unknown();
}

Interval widened(Interval x, double ulps, double absolute) {
  if (!x.is_finite()) return x;
  const auto error = [&](double end) {
    return end == 0 ? absolute : ulps * (std::abs(end) * kUlp + kSubnormal) + absolute;
  };
  // A relative error never changes the sign.
  const auto moved = [&](double end, double to) { return absolute == 0 && end * to < 0 ? 0 : overflowed(to); };
  return hull({moved(x.low, x.low - error(x.low)), moved(x.high, x.high + error(x.high))});
}

Interval rounded(Interval x) { return x.is_point() && static_cast<float>(x.low) == x.low ? x : widened(x, 1); }

Interval maybe_float16(Interval x) {
  if (!x.is_finite()) return x;
  return hull({x.low, x.high, static_cast<double>(Float16(x.low)), static_cast<double>(Float16(x.high))});
}

Interval operator+(Interval a, Interval b) { return rounded(image(a, b, std::plus())); }
Interval operator-(Interval a, Interval b) { return rounded(image(a, b, std::minus())); }
Interval operator*(Interval a, Interval b) { return rounded(image(a, b, std::multiplies())); }

Interval operator/(Interval a, Interval b) {
  // Not even an exact zero has a certain sign.
  const bool gives_nan = std::isnan(a.low) || (a.magnitude() == 0 && b.is_point());
  return b.contains(0) && !gives_nan ? Interval::unknown() : rounded(image(a, b, std::divides()));
}

Interval abs(Interval x) {
  return image(x, [](double v) { return std::abs(v); }, 0);
}
Interval square(Interval x) { return abs(x) * abs(x); }
Interval sqrt(Interval x) {
  return rounded(image(x, [](double v) { return std::sqrt(v); }));
}
Interval exp(Interval x) {
  return widened(image(x, [](double v) { return std::exp(v); }), kFunctionUlps);
}
Interval log(Interval x) {
  return widened(image(x, [](double v) { return std::log(v); }), kFunctionUlps);
}
Interval relu(Interval x) {
  return image(x, [](double v) { return std::max(v, 0.0); });
}
Interval tanh(Interval x) {
  return widened(image(x, [](double v) { return std::tanh(v); }), kFunctionUlps);
}
Interval sigmoid(Interval x) {
  return widened(image(x, [](double v) { return 1 / (1 + std::exp(-v)); }), kFunctionUlps);
}

double summation_ulps(int64_t terms) {
  // Each addition costs half a ULP at worst. In long sums they grow as a random walk does, and 8 deviations are allowed
  // (Higham and Mary, 2019). The rest is for the products, and for scales that are folded into the terms.
  constexpr double kOtherRoundings = 6;
  const auto count = static_cast<double>(terms);
  return (std::min(count, 8 * std::sqrt(count)) + kOtherRoundings) / 2;
}

Interval sum(std::span<const Interval> terms) {
  Interval total;
  double magnitude = 0;
  for (const Interval& term : terms) {
    if (term.is_unknown()) return term;
    total = {total.low + term.low, total.high + term.high};
    magnitude += term.magnitude();
  }
  const double ulps = summation_ulps(std::ssize(terms));
  const bool cancels = std::ranges::any_of(terms, [](Interval term) { return term.low < 0; });
  return cancels ? widened(total, 0, ulps * kUlp * magnitude) : widened(total, ulps);
}

}  // namespace weft::random_graphs
