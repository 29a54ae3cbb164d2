#pragma once

#include "graph/graph.h"
#include "random/bounds/interval.h"

namespace weft::random_graphs {

/// Widens the bounds of an operation that may round differently once it is fused with those before it.
void allow_for_fusion(const Graph& graph, const Operation& operation, const Bindings& bindings, Intervals& bounds);

}  // namespace weft::random_graphs
