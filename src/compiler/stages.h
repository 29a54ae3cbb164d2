// Cuts a graph at its control operations, into plain graphs that any back end can compile.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "graph/control.h"

namespace weft {

/// Plain operations that run together. The operands here are those of the whole graph.
struct Segment {
  size_t graph;  ///< An index into StagedGraph::segments.
  std::vector<OperandId> inputs, outputs;
  std::vector<std::string> sizes;  ///< All that it depends on.
};

struct StagedBlock;

struct StagedControl {
  Operation operation;
  std::vector<StagedBlock> blocks;
};

/// As much as can be done with the sizes that are bound so far, in the order of these members.
struct Stage {
  std::vector<Requirement> requirements;
  std::optional<Segment> segment;
  std::vector<StagedControl> controls;
  std::vector<OperandId> finished;  ///< No later stage reads these.
};

struct StagedBlock {
  std::vector<OperandId> parameters, results;
  std::vector<Stage> stages;
};

struct StagedGraph {
  /// The only constants left are those that are read outside the segments.
  std::vector<OperandInfo> operands;
  StagedBlock main;
  /// Their inputs may have any formula for a size, and they have no signature.
  std::vector<Graph> segments;
};

StagedGraph cut_into_stages(const Graph& graph);

}  // namespace weft
