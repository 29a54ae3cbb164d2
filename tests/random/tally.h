#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "random/draft.h"

namespace weft::random_graphs {

/// What a run has covered, and how strict it has been.
class Tally {
 public:
  void add(const Case& drawn);

  [[nodiscard]] std::string summary() const;
  /// The ways in which the run has proved too little, as far as it was long enough to tell.
  [[nodiscard]] std::vector<std::string> shortcomings() const;

 private:
  /// How many float elements have a bound, relative to their value, at each power of two.
  using Histogram = std::map<int, double>;

  int64_t graphs_ = 0, operations_ = 0, steps_ = 0, redrawn_steps_ = 0;
  double elements_ = 0, left_out_ = 0;
  double outputs_ = 0, left_out_shares_ = 0;  // in which a large output counts no more than a small one
  std::map<DataType, Histogram> relative_bounds_;
  std::set<std::string> seen_;
};

}  // namespace weft::random_graphs
