#pragma once

#include <map>
#include <vector>

#include "formats/onnx/export/step.h"
#include "graph/control.h"

namespace weft::onnx::exporter {

/// Writes a graph's operations in order, and those of its branches and loops as subgraphs.
class Walk {
 public:
  Walk(Writer& writer, const Graph& graph) : writer_(writer), graph_(graph) {}

  /// Takes a value for each of the block's parameters, and gives one for each of its results.
  Values write(const Block& block, const Values& arguments);

 private:
  Values write_checked(const Block& block, const Values& arguments);
  static Values write_operator(const Step& s);
  Values write_control(const Step& s);
  void define_read_sizes(const Step& s);
  Values write_branch(const Step& s);
  Values write_loop(const Step& s);

  Value value_of(OperandId id);
  [[nodiscard]] std::vector<Type> types_of(const std::vector<OperandId>& ids) const;
  [[nodiscard]] std::vector<Element> elements_of(const std::vector<OperandId>& ids) const;

  Writer& writer_;
  const Graph& graph_;
  std::map<OperandId, Value> values_;
};

}  // namespace weft::onnx::exporter
