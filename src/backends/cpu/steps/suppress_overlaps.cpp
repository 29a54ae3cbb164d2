#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

struct Box {
  float top, left, bottom, right, area;

  explicit Box(const float* corners)
      : top(std::min(corners[0], corners[2])),
        left(std::min(corners[1], corners[3])),
        bottom(std::max(corners[0], corners[2])),
        right(std::max(corners[1], corners[3])),
        area(std::abs((corners[2] - corners[0]) * (corners[3] - corners[1]))) {}
};

/// Kept boxes, a column for each coordinate so that compilers vectorise the test against all of them.
struct BoxGroup {
  static constexpr int64_t kSize = 16;
  std::array<float, kSize> top{}, left{}, bottom{}, right{}, area{};

  BoxGroup() { area.fill(std::numeric_limits<float>::quiet_NaN()); }  // so that an empty place overlaps nothing

  void set(int64_t i, const Box& box) {
    top[i] = box.top;
    left[i] = box.left;
    bottom[i] = box.bottom;
    right[i] = box.right;
    area[i] = box.area;
  }

  [[nodiscard]] bool overlaps(const Box box, float threshold) const {
    const auto shared = [](float low, float high, float other_low, float other_high) {
      const float length = (high < other_high ? high : other_high) - (low > other_low ? low : other_low);
      return (length + std::abs(length)) / 2;  // at least 0, without a branch
    };
    int count = 0;
#pragma GCC unroll 1  // unrolled first, it would stay scalar
    for (int64_t i = 0; i < kSize; ++i) {
      const float both =
          shared(top[i], bottom[i], box.top, box.bottom) * shared(left[i], right[i], box.left, box.right);
      count += both / (area[i] + box.area - both) > threshold ? 1 : 0;
    }
    return count > 0;
  }
};

struct ScoredBox {
  float score;
  int32_t position;

  bool operator<(const ScoredBox& other) const {
    return score < other.score || (score == other.score && position > other.position);
  }
};

struct SuppressionStep {
  Address boxes, scores, threshold, result;
  int64_t rows, classes, length, count;

  [[nodiscard]] int64_t group_bytes() const { return ceil_div(count, BoxGroup::kSize) * int64_t{sizeof(BoxGroup)}; }
  [[nodiscard]] int64_t scratch_bytes() const { return group_bytes() + length * int64_t{sizeof(ScoredBox)}; }

  void operator()(const Frame& frame) const {
    frame.parallel(rows, [&](int64_t row, std::byte* scratch) { select(frame, row, scratch); });
  }

  void select(const Frame& frame, int64_t row, std::byte* scratch) const {
    // A heap, since the wanted count is often reached after a few of the boxes.
    auto* const heap = reinterpret_cast<ScoredBox*>(scratch + group_bytes());
    ScoredBox* heap_end = heap;
    const float* row_scores = frame.at<float>(scores) + row * length;
    for (int32_t i = 0; i < length; ++i) {
      if (!std::isnan(row_scores[i])) *heap_end++ = {row_scores[i], i};
    }
    std::make_heap(heap, heap_end);

    const float* corners = frame.at<float>(boxes) + row / classes * length * 4;
    const float most_overlap = *frame.at<float>(threshold);
    auto* const groups = reinterpret_cast<BoxGroup*>(scratch);
    BoxGroup* groups_end = groups;
    int64_t* positions = frame.at<int64_t>(result) + row * count;
    int64_t kept = 0;
    while (kept < count && heap_end != heap) {
      std::pop_heap(heap, heap_end--);
      const int64_t position = heap_end->position;
      const Box box(corners + position * 4);
      if (std::any_of(groups, groups_end, [&](const BoxGroup& group) { return group.overlaps(box, most_overlap); })) {
        continue;
      }
      if (kept % BoxGroup::kSize == 0) *groups_end++ = {};
      groups_end[-1].set(kept % BoxGroup::kSize, box);
      positions[kept++] = position;
    }
    std::fill(positions + kept, positions + count, -1);
  }
};

}  // namespace

void plan(Planner& planner, const prim::SuppressOverlaps& /*suppress*/) {
  const Extents& extents = planner.extents();
  const SuppressionStep step = {.boxes = planner.dense_input(0).address,
                                .scores = planner.dense_input(1).address,
                                .threshold = planner.input(2).address,
                                .result = planner.result().address,
                                .rows = extents[0] * extents[1],
                                .classes = extents[1],
                                .length = planner.input(0).extents[1],
                                .count = extents[2]};
  planner.add_step(step, step.scratch_bytes());
}

}  // namespace weft::cpu
