#pragma once

#include <string>

#include "random/draft.h"

namespace weft::random_graphs {

/// Runs the CPU back end on each instruction set, with passes on and off, on 1, 2 and 5 threads. Throws unless every
/// output is within its bounds, and has the same bits on any number of threads.
void check(const Case& drawn);

/// A line for each operation, with its operands' descriptors and its options.
std::string listing(const Graph& graph);

}  // namespace weft::random_graphs
