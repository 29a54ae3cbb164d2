// What an imported graph knows and the format can't say: which ports are bool, and conditions on sizes that none of
// its operators implies. Other readers skip it.
#pragma once

#include "formats/json.h"
#include "formats/webnn/sizes.h"
#include "graph/graph.h"

namespace weft::webnn {

/// Null if there is nothing to say. `ports` is the graph's signature under the names that the file uses.
json::Value write_extras(const Graph& graph, const Signature& ports, const SizeWriter& sizes);

void read_extras(const json::Value& extras, const SizeReader& sizes, Signature& signature);

}  // namespace weft::webnn
