#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <ranges>
#include <utility>

#include "core/shape.h"

namespace weft::random_graphs {

/// Seeded choices. The standard distributions aren't used, since each library has its own.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  uint64_t bits() { return engine_(); }
  /// Both ends included.
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(bits() % (high - low + 1)); }
  int below(int64_t end) { return static_cast<int>(between(0, end - 1)); }
  double real(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }
  bool chance(double probability) { return real(0, 1) < probability; }
  bool flip() { return chance(0.5); }

  template <std::ranges::random_access_range Range>
  auto among(const Range& items) {
    return std::ranges::begin(items)[below(std::ranges::ssize(items))];
  }
  template <typename T>
  T among(std::initializer_list<T> items) {
    return items.begin()[below(std::ssize(items))];
  }

  Axes permutation(int rank) {
    Axes axes = axis_range(0, rank);
    for (int i = 1; i < rank; ++i) std::swap(axes[i], axes[below(i + 1)]);
    return axes;
  }
  /// Any number of distinct axes, in any order.
  Axes some_axes(int rank) {
    Axes axes = permutation(rank);
    axes.resize(chance(0.5) ? std::min(rank, 1) : below(rank + 1));
    return axes;
  }
  /// A factor of `number`.
  int64_t divisor(int64_t number) {
    int64_t candidate = between(1, number);
    while (number % candidate != 0) --candidate;
    return candidate;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace weft::random_graphs
