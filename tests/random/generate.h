#pragma once

#include <cstdint>
#include <string_view>

#include "random/draft.h"

namespace weft::random_graphs {

/// The graph and the data that `seed` stands for.
Case generate(uint64_t seed);

bool has_recipe(std::string_view name);

}  // namespace weft::random_graphs
