// What profiles and drawings say about a node.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "primitives/node.h"

namespace weft::prim {

std::string_view kind_of(const Node& node);

/// Of a product or convolution, as direct sums. Other nodes have none.
Dim multiply_adds(const Node& node);

/// Gives `origin` to the nodes behind `value` that have none yet.
void attribute(const Value& value, const Origin& origin);

/// Gives the new nodes behind `better` the origins of the nodes that they replace: `old`, and those that it swallowed.
void inherit_origins(const Value& better, const Value& old);

}  // namespace weft::prim
