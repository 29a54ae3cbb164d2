// Sums of products run on the middles of the intervals. Running them on magnitudes gives the error.
#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

double middle(Interval x) { return x.is_unknown() ? 0 : static_cast<float>((x.low + x.high) / 2); }
double middle_magnitude(Interval x) { return x.is_finite() ? std::abs(middle(x)) : 0; }
/// NaN marks every result that an unknown element reaches.
double outer_magnitude(Interval x) {
  if (!x.is_finite()) return x.is_unknown() ? kNan : 0;
  // This and the middle are rounded to float32. Among subnormals, no relative allowance covers that.
  return x.magnitude() + (x.is_point() ? 0 : 2 * kSubnormal);
}

template <typename Predicate>
bool any_element(const Step& step, Predicate predicate) {
  return std::ranges::any_of(step.inputs,
                             [&](const Estimate* x) { return x && std::ranges::any_of(x->bounds, predicate); });
}

/// `call` with factors that keep magnitudes positive.
Call without_signs(Call call) {
  for (size_t i = 0; i < call.options.size(); ++i) {
    const OptionSpec& spec = call.op->options[i];
    if (spec.kind == OptionKind::kDouble) call.options[i] = Number(std::abs(call.real(spec.name)));
  }
  return call;
}

Intervals sums(const Step& step, const Call& call, int64_t terms) {
  const Call positive = without_signs(call);
  const bool is_inexact = any_element(step, [](Interval x) { return !x.is_point(); });
  const std::vector<float> centers = step.run(call, middle);
  const std::vector<float> outer = step.run(positive, outer_magnitude);
  const std::vector<float> inner = is_inexact ? step.run(positive, middle_magnitude) : outer;
  // What an infinity becomes depends on the sign of its factor.
  const bool signs_matter = step.inputs.size() > 1 &&
                            any_element(step, [](Interval x) { return x.is_point() && std::isinf(x.low); }) &&
                            any_element(step, [](Interval x) { return !x.is_point() && x.contains(0); });
  // The three runs round to float32 themselves.
  const double ulps = summation_ulps(terms) + (is_inexact ? 3 : 1);

  Intervals result(centers.size(), Interval::unknown());
  for (size_t i = 0; i < result.size(); ++i) {
    if (!std::isfinite(outer[i]) || (signs_matter && !std::isfinite(centers[i]))) continue;
    const double underflow = outer[i] == 0 && !is_inexact ? 0 : static_cast<double>(terms + 1) * kSubnormal;
    result[i] = widened(centers[i], 0, outer[i] - inner[i] + ulps * kUlp * outer[i] + underflow);
  }
  return result;
}

Rule linear(const std::function<int64_t(const Step&)>& terms) {
  return [=](const Step& step) { return sums(step, step.call, terms(step)); };
}

int64_t filter_terms(const Step& step) {
  return std::ssize(step.bounds(1)) / step.extents(1)[step.call.choice("filterLayout").find('o')];
}

Intervals log_sum(const Step& step) {
  Intervals result = sums(step, {find_operator("reduceSum"), {}, step.call.options}, step.terms());
  for (Interval& x : result) x = log(x);
  return result;
}

/// The position of each element along the axis that `layout` calls `letter`.
auto position_along(const Extents& extents, const std::string& layout, char letter) {
  const AxisSplit split = split_at(extents, static_cast<int>(layout.find(letter)));
  return [=](size_t element) { return static_cast<int64_t>(element) / split.inner % split.extent; };
}

/// Winograd's transforms mix a whole tile and all the taps, so the error follows their magnitudes, not the window's.
void allow_for_winograd(const Step& step, Intervals& result) {
  constexpr int64_t kFewestChannels = 16;
  constexpr double kTransformUlps = 8;
  const Call& call = step.call;
  const std::string& layout = call.choice("inputLayout");
  const std::string& filter_layout = call.choice("filterLayout");
  const auto filter_size = [&](char letter) { return step.extents(1)[filter_layout.find(letter)]; };
  if (filter_size('h') != 3 || filter_size('w') != 3 || filter_size('i') < kFewestChannels) return;
  if (call.integer("groups") != 1 || call.sizes("strides") != Shape(2, 1) || call.sizes("dilations") != Shape(2, 1))
    return;

  std::vector<double> peaks(filter_size('i'));
  const auto input_channel = position_along(step.extents(), layout, 'c');
  for (size_t i = 0; i < step.bounds().size(); ++i) {
    peaks[input_channel(i)] = std::max(peaks[input_channel(i)], middle_magnitude(step.bounds()[i]));
  }
  std::vector<double> reach(filter_size('o'));
  const auto from = position_along(step.extents(1), filter_layout, 'i');
  const auto to = position_along(step.extents(1), filter_layout, 'o');
  for (size_t i = 0; i < step.bounds(1).size(); ++i)
    reach[to(i)] += peaks[from(i)] * middle_magnitude(step.bounds(1)[i]);
  const auto channel = position_along(step.result().extents(), layout, 'c');
  for (size_t i = 0; i < result.size(); ++i)
    result[i] = widened(result[i], 0, kTransformUlps * kUlp * reach[channel(i)]);
}

Intervals conv2d(const Step& step) {
  Intervals result = sums(step, step.call, filter_terms(step));
  allow_for_winograd(step, result);
  return result;
}

Intervals resample2d(const Step& step) {
  return step.call.choice("mode") == "linear" ? sums(step, step.call, 4) : selection(step);
}

Intervals scatter(const Step& step) {
  const std::string& reduction = step.call.choice("reduction");
  if (reduction == "mul") return Intervals(step.result().size(), Interval::unknown());  // drawn for integers only
  return reduction == "add" ? sums(step, step.call, std::ssize(step.bounds(1)) + 1) : selection(step);
}

}  // namespace

Rules linear_rules() {
  return {
      {"matmul", linear([](const Step& step) { return step.extents().back(); })},
      {"gemm", linear([](const Step& step) { return step.extents()[step.call.flag("aTranspose") ? 0 : 1]; })},
      {"conv2d", conv2d},
      {"convTranspose2d", linear(filter_terms)},
      {"averagePool2d", linear(&Step::terms)},
      {"resample2d", resample2d},
      {"cumulativeSum", linear([](const Step& step) { return step.extents()[step.axis()]; })},
      {"scatterElements", scatter},
      {"scatterND", scatter},
      {"reduceSum", linear(&Step::terms)},
      {"reduceMean", linear(&Step::terms)},
      {"reduceLogSum", log_sum},
  };
}

}  // namespace weft::random_graphs
