// Operators whose results never fall when an element rises run on the low ends of the intervals, then on the high ends.
#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

Intervals at_ends(const Step& step, Interval (*prepare)(Interval)) {
  // An unknown element is NaN on one side only, which marks every result that it reaches.
  const auto low = step.run(step.call, [&](Interval x) { return x.is_unknown() ? 0 : prepare(x).low; });
  const auto high = step.run(step.call, [&](Interval x) { return x.is_unknown() ? kNan : prepare(x).high; });
  Intervals result(low.size());
  for (size_t i = 0; i < result.size(); ++i) result[i] = hull({low[i], high[i]});
  return result;
}

/// Sums of magnitudes or squares. `underflow` is what the result may lose when a term vanishes.
Rule norm(double underflow) {
  return [=](const Step& step) {
    const int64_t terms = step.terms();
    Intervals result = at_ends(step, abs);
    for (Interval& x : result) x = relu(widened(x, summation_ulps(terms), underflow * static_cast<double>(terms)));
    return result;
  };
}

Intervals log_sum_exp(const Step& step) {
  // The sum's relative error is the logarithm's absolute one. The logarithm is up to log(terms), and rounds too.
  const int64_t terms = step.terms();
  const double absolute = (summation_ulps(terms) + 4 + 4 * std::log(terms)) * kUlp;
  Intervals result = at_ends(step, rounded);
  for (Interval& x : result) x = widened(x, 2, absolute);
  return result;
}

}  // namespace

Intervals selection(const Step& step) {
  return at_ends(step, [](Interval x) { return x; });
}

Rules monotonic_rules() {
  Rules rules = {
      {"reduceL1", norm(0)},
      {"reduceSumSquare", norm(kSubnormal)},
      {"reduceL2", norm(std::sqrt(kSubnormal))},
      {"l2Pool2d", norm(std::sqrt(kSubnormal))},
      {"reduceLogSumExp", log_sum_exp},
      {"shape", [](const Step& step) { return Intervals(step.result().size()); }},
  };
  for (const std::string_view name : {"concat", "expand", "gather", "gatherElements", "gatherND", "identity",
                                      "maxPool2d", "pad", "reduceMax", "reduceMin", "reshape", "reverse", "slice",
                                      "split", "squeeze", "tile", "transpose", "triangular", "unsqueeze"}) {
    rules.emplace(name, selection);
  }
  return rules;
}

}  // namespace weft::random_graphs
