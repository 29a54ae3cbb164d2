#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "random/draft.h"

namespace weft::random_graphs {

/// The CPU back end on each instruction set, with passes on and off, on 1, 2 and 5 threads.
class Checker {
 public:
  Checker();

  /// Throws unless every output is within its bounds, and has the same bits on any number of threads.
  void check(const Case& drawn) const;

 private:
  struct Setup {
    bool optimize;
    std::vector<std::unique_ptr<Backend>> by_threads;
  };

  std::vector<Setup> setups_;
};

/// A line for each operation, with its operands' descriptors and its options.
std::string listing(const Graph& graph);

}  // namespace weft::random_graphs
