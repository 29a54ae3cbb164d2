#pragma once

#include <vector>

#include "primitives/node.h"

namespace weft::cpu {

/// A primitive graph in the order that it runs, with what planning needs to know at any sizes.
struct Schedule {
  struct Entry {
    prim::Value node;
    std::vector<int> inputs;
    int storage;       ///< The entry whose memory this one views, or itself.
    int last_use = 0;  ///< The last entry to read this one's memory; past the end for a graph output.
    int readers = 0;
    int last_reader = 0;
  };

  explicit Schedule(const prim::Values& output_values);

  std::vector<Entry> entries;
  std::vector<int> outputs;
};

}  // namespace weft::cpu
