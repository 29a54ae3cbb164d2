// Finds the k best elements of each row in linear time. Candidates collect in a buffer. Whenever it is full the best k
// stay, and the worst of those is the limit that later elements must beat, which in a long row few do.
#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <type_traits>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

/// An unsigned number that is ordered as `value` is, with the two zeros equal and NaN the largest.
template <typename T>
auto sort_key(T value) {
  using Key = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  constexpr Key kSign = Key{1} << (8 * sizeof(T) - 1);
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<int32_t>(value + 0.0F);
    return static_cast<Key>((bits ^ ((bits >> 31) | kSign)) | -static_cast<Key>(std::isnan(value)));
  } else {
    return static_cast<Key>(value) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

/// The lesser is the better.
struct Candidate {
  uint64_t key;
  int64_t position;

  auto operator<=>(const Candidate&) const = default;
};

struct RowSearch {
  static constexpr int64_t kBlock = 32;  // elements are ruled out this many at a time, which compilers vectorise

  int64_t length, k;
  bool largest;

  [[nodiscard]] int64_t capacity() const { return std::min(length, 2 * (k + kBlock)); }

  /// Leaves the best k among `candidates`, and says how many those are.
  template <typename T>
  int64_t collect(const std::byte* bytes, Candidate* candidates) const {
    using Key = decltype(sort_key(T{}));
    const Key flip = largest ? ~Key{0} : 0;
    const auto key_at = [=](int64_t i) { return sort_key(reinterpret_cast<const T*>(bytes)[i]) ^ flip; };
    int64_t held = capacity();
    for (int64_t i = 0; i < held; ++i) candidates[i] = {key_at(i), i};
    Key limit = 0;
    for (int64_t first = held; first < length; first += kBlock) {
      if (held + kBlock > capacity()) {
        std::nth_element(candidates, candidates + k - 1, candidates + held);
        held = k;
        limit = static_cast<Key>(candidates[k - 1].key);
      }
      const int64_t end = std::min(first + kBlock, length);
      int better = 0;
      for (int64_t i = first; i < end; ++i) better += key_at(i) < limit ? 1 : 0;
      for (int64_t i = first; better > 0 && i < end; ++i) {
        candidates[held] = {key_at(i), i};
        held += key_at(i) < limit ? 1 : 0;
      }
    }
    return held;
  }
};

auto find_collector(DataType type) {
  switch (type) {
    case DataType::kInt32: return &RowSearch::collect<int32_t>;
    case DataType::kUint32: return &RowSearch::collect<uint32_t>;
    case DataType::kInt64: return &RowSearch::collect<int64_t>;
    case DataType::kUint64: return &RowSearch::collect<uint64_t>;
    default: return &RowSearch::collect<float>;
  }
}

}  // namespace

void plan(Planner& planner, const prim::TopPositions& top) {
  const View& input = planner.dense_input(0);
  const RowSearch search = {input.extents[1], planner.extents()[1], top.largest};
  const auto step = [search, collect = find_collector(input.type), source = input.address, rows = input.extents[0],
                     row_bytes = search.length * byte_size(input.type),
                     result = planner.result().address](const Frame& frame) {
    constexpr int64_t kCostOfSorting = 64;
    const int64_t cost = search.length + search.k * kCostOfSorting;
    frame.parallel_ranges(rows, cost, [&](int64_t first, int64_t end, std::byte* scratch) {
      auto* best = reinterpret_cast<Candidate*>(scratch);
      for (int64_t row = first; row < end; ++row) {
        std::nth_element(best, best + search.k, best + (search.*collect)(frame.at(source) + row * row_bytes, best));
        std::sort(best, best + search.k);
        std::ranges::transform(best, best + search.k, frame.at<int64_t>(result) + row * search.k, &Candidate::position);
      }
    });
  };
  planner.add_step(step, search.capacity() * int64_t{sizeof(Candidate)});
}

}  // namespace weft::cpu
