// Attention's two forms. With many queries each lane is one, and the softmax goes a block of keys at a time with
// nothing to reduce across lanes. With a lone query each lane is a key.
#include "backends/cpu/kernels/entry_points.h"
#include "backends/cpu/kernels/math.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

/// exp(x) for x <= 0, and 0 for one under 1e-30: subnormals would slow the next product down.
HWY_INLINE Floats weight_of(Floats x) {
  const OffsetExponential e = offset_exp(x, 0);
  return IfThenZeroElse(Lt(x, splat(-69)), Mul(e.power, e.rest));
}

/// Calls `body(key, count)` for groups of keys, where `count` is a constant.
template <typename Body>
HWY_INLINE void for_keys(int64_t keys, Body body) {
  int64_t key = 0;
  for (; key + kAbreast <= keys; key += kAbreast) body(key, std::integral_constant<int, kAbreast>());
  for (; key < keys; ++key) body(key, std::integral_constant<int, 1>());
}

/// Scales and masks the scores, and returns the highest. A NaN may be lost here, but it still reaches the total.
template <typename Mask>
HWY_INLINE Floats complete_scores(const ScoreBlock& block, float* scores, Mask masked) {
  Floats highest = splat(std::numeric_limits<float>::lowest());  // finite, or -inf less itself would be NaN
  for_keys(block.keys, [&](int64_t first, auto count) WEFTNN_INLINE {
    Floats highest_here;
    WEFTNN_UNROLL for (int i = 0; i < count.value; ++i) {
      float* at = scores + (first + i) * block.stride;
      const Floats score = masked(Mul(Load(kF32, at), splat(block.scale)), first + i);
      Store(score, kF32, at);
      highest_here = i == 0 ? score : Max(highest_here, score);
    }
    highest = Max(highest, highest_here);
  });
  return highest;
}

/// Returns their sum.
HWY_INLINE Floats make_weights(const ScoreBlock& block, float* scores, Floats highest) {
  Floats total = Zero(kF32);
  for_keys(block.keys, [&](int64_t first, auto count) WEFTNN_INLINE {
    Floats weights[count.value];
    WEFTNN_UNROLL for (int i = 0; i < count.value; ++i) {
      weights[i] = weight_of(Sub(Load(kF32, scores + (first + i) * block.stride), highest));
    }
    WEFTNN_UNROLL for (int i = 0; i < count.value; ++i) Store(weights[i], kF32, scores + (first + i) * block.stride);
    Floats sum = weights[0];
    WEFTNN_UNROLL for (int i = 1; i < count.value; ++i) sum = Add(sum, weights[i]);
    total = Add(total, sum);
  });
  return total;
}

/// Joins the weights of neighbouring keys in pairs of 16 bits, and returns the step. None exceeds `largest`.
HWY_INLINE Floats narrow_weights(const ScoreBlock& block, float* weights, Floats largest, Floats total) {
  // Their squares sum to at most the largest times their total.
  const Floats step = Max(Mul(Mul(Sqrt(largest), Sqrt(total)), splat(1 / kRowNorm)), splat(0x1p-126F));
  const Floats factor = Div(splat(1), step);
  for (int64_t key = 0; key < block.keys; key += 2) {
    const Floats first = Load(kF32, weights + key * block.stride);
    const Floats second = key + 1 < block.keys ? Load(kF32, weights + (key + 1) * block.stride) : Zero(kF32);
    Store(pair_of(first, second, factor), kF32, weights + key / 2 * block.stride);
  }
  return step;
}

/// Lane i of the result is the sum of the lanes of `vectors[i]`.
HWY_INLINE Floats sum_each(Floats (&vectors)[kLanes]) {
  WEFTNN_UNROLL for (int count = kLanes / 2; count > 0; count /= 2) {
    WEFTNN_UNROLL for (int i = 0; i < count; ++i) {
      vectors[i] = Add(ConcatEven(kF32, vectors[2 * i + 1], vectors[2 * i]),
                       ConcatOdd(kF32, vectors[2 * i + 1], vectors[2 * i]));
    }
  }
  return vectors[0];
}

/// Of `count` keys from `first` on. Further lanes repeat the last.
HWY_INLINE Floats score_keys(const LoneQuery& job, int64_t first, int64_t count) {
  Floats sums[kLanes];
  WEFTNN_UNROLL for (Floats& sum : sums) sum = Zero(kF32);
  for_vectors(job.depth, [&](int64_t i, const auto& access) WEFTNN_INLINE {
    const Floats query = access.load(job.query + i);
    const float* key = job.keys + first * job.key_stride + i;
    WEFTNN_UNROLL for (int lane = 0; lane < kLanes; ++lane) {
      __builtin_prefetch(key + kLanes * job.key_stride);
      sums[lane] = MulAdd(query, access.load(key), sums[lane]);
      key = opaque(lane + 1 < count ? key + job.key_stride : key);
    }
  });
  return Mul(sum_each(sums), splat(job.scale));
}

template <int kVectors, typename Access>
HWY_INLINE void sum_values(const LoneQuery& job, int64_t column, Floats share, const Access& access) {
  constexpr int64_t kKeysAhead = 16;
  Floats sums[kVectors];
  WEFTNN_UNROLL for (Floats& sum : sums) sum = Zero(kF32);
  const float* row = job.values + column;
  for (int64_t key = 0; key < job.key_count; ++key, row += job.value_stride) {
    WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) {
      __builtin_prefetch(row + kKeysAhead * job.value_stride + v * kLanes);
      sums[v] = MulAdd(splat(job.scores[key]), access.load(row + v * kLanes), sums[v]);
    }
  }
  WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) access.store(Mul(sums[v], share), job.output + column + v * kLanes);
}

}  // namespace

void attend(const LoneQuery& shared_job) {
  const LoneQuery job = shared_job;  // so that no store can be thought to change it
  Floats highest = splat(-kInfinity);
  for_vectors(job.key_count, [&]<typename Access>(int64_t key, const Access& access) WEFTNN_INLINE {
    Floats scores = score_keys(job, key, std::is_same_v<Access, Whole<float>> ? kLanes : job.key_count - key);
    if (job.mask != nullptr) scores = Add(scores, access.load(job.mask + key));
    scores = access.filled(scores, splat(-kInfinity));
    Store(scores, kF32, job.scores + key);
    highest = Max(highest, scores);
  });
  highest = MaxOfLanes(kF32, highest);

  Floats total = Zero(kF32);
  for (int64_t key = 0; key < job.key_count; key += kLanes) {
    const Floats weights = weight_of(Sub(Load(kF32, job.scores + key), highest));
    Store(weights, kF32, job.scores + key);
    total = Add(total, weights);
  }
  const Floats share = Div(splat(1), SumOfLanes(kF32, total));

  constexpr int kVectors = 4;
  int64_t column = 0;
  for (; column + kVectors * kLanes <= job.columns; column += kVectors * kLanes)
    sum_values<kVectors>(job, column, share, Whole<float>());
  for (; column < job.columns; column += kLanes)
    sum_values<1>(job, column, share, Part<float>(smaller(job.columns - column, kLanes)));
}

void weigh_scores(const ScoreBlock& shared_block) {
  const ScoreBlock block = shared_block;  // so that no store can be thought to change it
  for (int64_t query = 0; query < block.queries; query += kLanes) {
    float* scores = block.scores + query;
    Floats highest_here;
    if (block.mask == nullptr) {
      highest_here = complete_scores(block, scores, [](Floats score, int64_t) WEFTNN_INLINE { return score; });
    } else if (!block.mask_has_queries) {
      highest_here = complete_scores(block, scores, [&](Floats score, int64_t key) WEFTNN_INLINE {
        return Add(score, splat(block.mask[key * block.mask_stride]));
      });
    } else {
      const Part<float> part(smaller(block.queries - query, kLanes));
      highest_here = complete_scores(block, scores, [&](Floats score, int64_t key) WEFTNN_INLINE {
        return Add(score, part.load(block.mask + key * block.mask_stride + query));
      });
    }
    QueryStatistics& statistics = *block.statistics;
    const Floats before = block.is_first ? highest_here : Load(kF32, &statistics.highest[query]);
    const Floats highest = Max(before, highest_here);
    const Floats correction = weight_of(Sub(before, highest));
    const Floats sum = make_weights(block, scores, highest);
    const Floats total = block.is_first ? sum : MulAdd(Load(kF32, &statistics.total[query]), correction, sum);
    Store(highest, kF32, &statistics.highest[query]);
    Store(total, kF32, &statistics.total[query]);
    Store(correction, kF32, &statistics.correction[query]);
    Store(Div(splat(1), total), kF32, &statistics.share[query]);
    if (!block.narrows) continue;
    Store(narrow_weights(block, scores, weight_of(Sub(highest_here, highest)), sum), kF32, &statistics.step[query]);
  }
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
