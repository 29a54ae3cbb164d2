#pragma once

#include <cstdint>

#include "random/draft.h"

namespace weft::random_graphs {

/// The graph and the data that `seed` stands for.
Case generate(uint64_t seed);

}  // namespace weft::random_graphs
