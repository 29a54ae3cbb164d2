#pragma once

#include <vector>

#include "primitives/node.h"

namespace weft::cpu {

/// A primitive graph in the order that it runs, with what planning needs to know at any sizes.
struct Schedule {
  using Inputs = SmallVector<int, 4>;
  struct Entry {
    prim::Value node;
    Inputs inputs;
    int shape;         ///< An index into `shapes`.
    int storage;       ///< The entry whose memory this one views, or itself.
    int last_use = 0;  ///< The last entry to read this one's memory; past the end for a graph output.
    int readers = 0;
    int last_reader = 0;
  };

  explicit Schedule(const prim::Values& output_values);

  /// Null unless there is just one, and the entry is no output.
  [[nodiscard]] const Entry* sole_reader(const Entry& entry) const {
    return entry.readers == 1 && entry.last_reader < std::ssize(entries) ? &entries[entry.last_reader] : nullptr;
  }

  std::vector<Entry> entries;
  std::vector<int> outputs;
  std::vector<Shape> shapes;  ///< Few, since layers repeat.
};

}  // namespace weft::cpu
