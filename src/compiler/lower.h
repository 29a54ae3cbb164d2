#pragma once

#include "graph/graph.h"
#include "primitives/node.h"

namespace weft {

/// The graph's outputs as primitives. Input nodes are numbered in the signature's order.
prim::Values lower(const Graph& graph);

}  // namespace weft
