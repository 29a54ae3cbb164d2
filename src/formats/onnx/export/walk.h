#pragma once

#include <map>
#include <vector>

#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {

/// Writes a graph's operations in order, and those of its branches and loops as subgraphs.
class Walk {
 public:
  Walk(Writer& writer, const Graph& graph) : writer_(writer), graph_(graph) {}

  /// Takes a value for each of `parameters`, and gives one for each of `results`.
  Values write(const std::vector<OperandId>& parameters, const Values& arguments,
               const std::vector<Operation>& operations, const std::vector<OperandId>& results);

 private:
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
