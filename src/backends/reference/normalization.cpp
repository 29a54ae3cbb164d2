// softmax and the normalizations.
#include <cmath>

#include "backends/reference/statistics.h"
#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// The input's elements, after `change` has been applied in place to each run of them along `axes`.
template <typename Change>
std::vector<double> change_runs(const Step& step, const Axes& axes, Change change) {
  std::vector<double> values = load<double>(step.input());
  const Offsets members = offsets_along(step.input().extents(), axes);
  std::vector<double> run(members.size());
  for (const int64_t start : offsets_along(step.input().extents(), other_axes(axes, step.rank()))) {
    for (size_t i = 0; i < run.size(); ++i) run[i] = values[start + members[i]];
    change(run);
    for (size_t i = 0; i < run.size(); ++i) values[start + members[i]] = run[i];
  }
  return values;
}

void softmax(const Step& step) {
  const std::vector<double> values = change_runs(step, {step.axis()}, [](std::vector<double>& run) {
    const double largest = maximum(run);
    for (double& x : run) x = std::exp(x - largest);
    const double total = sum(run);
    for (double& x : run) x /= total;
  });
  for (int64_t i = 0; i < step.result().size(); ++i) store(step.result(), i, values[i]);
}

/// An operand whose axes are the input's `axes`, in that order, repeated along the input's others.
std::vector<double> spread(const Step& step, std::string_view name, double fallback, const Axes& axes) {
  const Extents extents = pick(step.input().extents(), axes);
  const Extents own_strides = dense_strides(extents);
  Extents strides(step.rank(), 0);
  for (size_t i = 0; i < axes.size(); ++i) strides[axes[i]] = own_strides[i];

  const std::vector<double> values = step.operand_or(name, fallback, extents);
  std::vector<double> repeated;
  for (const int64_t offset : strided_offsets(step.input().extents(), strides)) repeated.push_back(values[offset]);
  return repeated;
}

std::vector<double> standardized(const Step& step, const Axes& axes) {
  const double epsilon = step.call.real("epsilon");
  return change_runs(step, axes, [&](std::vector<double>& run) {
    const double center = mean(run);
    for (double& x : run) x -= center;
    const double variance = sum_of_squares(run) / static_cast<double>(run.size());
    for (double& x : run) x /= std::sqrt(variance + epsilon);
  });
}

void scale_and_shift(const Step& step, const std::vector<double>& values, const Axes& axes) {
  const std::vector<double> scale = spread(step, "scale", 1, axes);
  const std::vector<double> bias = spread(step, "bias", 0, axes);
  for (int64_t i = 0; i < step.result().size(); ++i) store(step.result(), i, values[i] * scale[i] + bias[i]);
}

void batch_normalization(const Step& step) {
  const Axes axes = {step.axis()};
  const std::vector<double> center = spread(step, "mean", 0, axes);
  const std::vector<double> variance = spread(step, "variance", 1, axes);
  const double epsilon = step.call.real("epsilon");
  std::vector<double> values = load<double>(step.input());
  for (size_t i = 0; i < values.size(); ++i) values[i] = (values[i] - center[i]) / std::sqrt(variance[i] + epsilon);
  scale_and_shift(step, values, axes);
}

void instance_normalization(const Step& step) {
  const auto axis_of = [&](char name) { return static_cast<int>(step.call.choice("layout").find(name)); };
  scale_and_shift(step, standardized(step, {axis_of('h'), axis_of('w')}), {axis_of('c')});
}

void layer_normalization(const Step& step) {
  const Axes axes = step.axes("axes", axis_range(1, step.rank()));
  scale_and_shift(step, standardized(step, axes), axes);
}

}  // namespace

Rules normalization_rules() {
  return {
      {"softmax", softmax},
      {"batchNormalization", batch_normalization},
      {"instanceNormalization", instance_normalization},
      {"layerNormalization", layer_normalization},
  };
}

}  // namespace weft::reference
