#pragma once

#include <functional>
#include <initializer_list>
#include <memory_resource>
#include <unordered_map>

#include "primitives/node.h"

namespace weft {

/// How many nodes read each value, with being a graph output as one more.
///
/// Nodes are immutable, so a rule that swallows a value with other readers is still right: it only repeats work.
class Readers {
 public:
  /// Among the nodes of `order`, which must outlive it.
  Readers(const prim::Values& order, const prim::Values& outputs);

  [[nodiscard]] bool only_one(const prim::Value& value) const { return count(value) <= 1; }

  [[nodiscard]] int count(const prim::Value& value) const {
    const auto found = counts_.find(value.get());
    return found == counts_.end() ? 0 : found->second;
  }
  void add(const prim::Value& value, int readers) { counts_[value.get()] += readers; }

 private:
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<const prim::Node*, int> counts_{&memory_};
};

/// Gives a better value with the same descriptor, or null to keep the node. Its inputs have already been rewritten.
using Rule = std::function<prim::Value(const prim::Value& node, const Readers& readers)>;

/// Applies each rule in turn to every node, until it finds nothing more to do.
prim::Values rewrite(prim::Values outputs, std::initializer_list<Rule> rules);

}  // namespace weft
