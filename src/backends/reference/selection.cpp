// Operators that choose the best of their elements.
#include <algorithm>
#include <numeric>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// The positions of `values` from the best to the worst, and in their own order where they tie. NaN is the largest.
template <typename T>
Offsets ranking(const std::vector<T>& values, bool largest) {
  const auto less = [&](int64_t a, int64_t b) { return !is_nan(values[a]) && !(values[a] >= values[b]); };
  Offsets order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order,
                    [&](int64_t a, int64_t b) { return less(a, b) == less(b, a) ? a < b : less(b, a) == largest; });
  return order;
}

void top_k(const Step& step) {
  const auto [outer, extent, inner] = split_at(step.input().extents(), step.axis());
  const int64_t k = step.result().extents()[step.axis()];
  for (int64_t row = 0; row < outer * inner; ++row) {
    Offsets sources = strided_offsets({extent}, {inner});
    for (int64_t& source : sources) source += row / inner * extent * inner + row % inner;
    Offsets order;
    with_wide_type(step.input().type(),
                   [&]<typename T>(T) { order = ranking(load<T>(step.input(), sources), step.call.flag("largest")); });
    for (int64_t i = 0; i < k; ++i) {
      const int64_t target = (row / inner * k + i) * inner + row % inner;
      copy_element(step.input(), sources[order[i]], step.results[0], target);
      step.results[1].set(target, order[i]);
    }
  }
}

/// Of two boxes, each given by two opposite corners.
double intersection_over_union(const double* a, const double* b) {
  const auto shared = [&](int axis) {
    const double low = greater_of(lesser_of(a[axis], a[axis + 2]), lesser_of(b[axis], b[axis + 2]));
    const double high = lesser_of(greater_of(a[axis], a[axis + 2]), greater_of(b[axis], b[axis + 2]));
    return greater_of(high - low, 0.0);
  };
  const auto area = [](const double* box) { return magnitude((box[2] - box[0]) * (box[3] - box[1])); };
  const double intersection = shared(0) * shared(1);
  return intersection / (area(a) + area(b) - intersection);
}

void non_max_suppression(const Step& step) {
  const std::vector<double> boxes = load<double>(step.input(0));
  const std::vector<double> all_scores = load<double>(step.input(1));
  const double most_overlap = load<double>(step.input(2))[0];
  const std::optional<Tensor>& least_score = step.inputs[3];
  const auto [batch, classes, count] = split_at(step.result().extents(), 1);
  const int64_t length = step.input(0).extents()[1];
  for (int64_t row = 0; row < batch * classes; ++row) {
    const std::vector<double> scores(all_scores.begin() + row * length, all_scores.begin() + (row + 1) * length);
    const auto box = [&, first = row / classes * length](int64_t i) { return &boxes[(first + i) * 4]; };
    std::vector<Integer> kept;
    for (const int64_t i : ranking(scores, true)) {
      if (std::ssize(kept) == count) break;
      if (is_nan(scores[i]) || (least_score && !(scores[i] > least_score->at(0).as<double>()))) continue;
      // The ratio is rounded as the threshold was, so that the two can be equal.
      const auto overlaps = [&](Integer other) {
        return static_cast<float>(intersection_over_union(box(i), box(static_cast<int64_t>(other)))) > most_overlap;
      };
      if (std::ranges::none_of(kept, overlaps)) kept.push_back(i);
    }
    kept.resize(count, -1);
    store_all(step.result(), kept, row * count);
  }
}

}  // namespace

Rules selection_rules() { return {{"topK", top_k}, {"nonMaxSuppression", non_max_suppression}}; }

}  // namespace weft::reference
