// The reference's values, each with the interval in which any correct back end's must lie.
#pragma once

#include <span>
#include <vector>

#include "graph/graph.h"
#include "random/bounds/interval.h"

namespace weft::random_graphs {

struct Estimate {
  Tensor value;
  Intervals bounds;  ///< For integers, each is a point or unknown.
};

Estimate exactly(const Tensor& value);

/// Runs one operation of `graph` on the reference back end, and carries its operands' bounds over to its results.
/// `inputs` correspond to the operation's, and are null where one was left out.
std::vector<Estimate> estimate(const Graph& graph, const Operation& operation, std::span<const Estimate* const> inputs,
                               const Bindings& bindings);

}  // namespace weft::random_graphs
