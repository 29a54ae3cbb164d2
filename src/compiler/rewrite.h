#pragma once

#include <functional>
#include <unordered_map>

#include "primitives/node.h"

namespace weft {

/// How many nodes read each value, with being a graph output as one more.
///
/// Nodes are immutable, so a rule that swallows a value with other readers is still right: it only repeats work.
class Readers {
 public:
  [[nodiscard]] bool only_one(const prim::Value& value) const { return count(value) <= 1; }

  [[nodiscard]] int count(const prim::Value& value) const {
    const auto found = counts_.find(value);
    return found == counts_.end() ? 0 : found->second;
  }
  void add(const prim::Value& value, int readers) { counts_[value] += readers; }

 private:
  std::unordered_map<prim::Value, int> counts_;
};

/// Gives a better value with the same descriptor, or null to keep the node. Its inputs have already been rewritten.
using Rule = std::function<prim::Value(const prim::Value& node, const Readers& readers)>;

/// Applies `rule` to every node until it finds nothing more to do.
prim::Values rewrite(prim::Values outputs, const Rule& rule);

}  // namespace weft
