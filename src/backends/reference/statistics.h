// Summaries of a list of doubles or Integers, shared by reductions, pools and normalizations.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include "backends/reference/values.h"

namespace weft::reference {

template <typename T, typename Function>
T sum_of(const std::vector<T>& values, Function term) {
  return std::accumulate(values.begin(), values.end(), T{0}, [&](T total, T x) { return total + term(x); });
}

template <typename T>
T sum(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), T{0});
}

template <typename T>
T sum_of_squares(const std::vector<T>& values) {
  return sum_of(values, [](T x) { return times(x, x); });
}

inline double mean(const std::vector<double>& values) { return sum(values) / static_cast<double>(values.size()); }
inline double l2_norm(const std::vector<double>& values) { return std::sqrt(sum_of_squares(values)); }

/// Of at least one value.
template <typename T>
T maximum(const std::vector<T>& values) {
  return std::accumulate(values.begin(), values.end(), values.front(), greater_of<T>);
}

}  // namespace weft::reference
