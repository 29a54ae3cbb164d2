// The table of how each operator is exported. Each family's file lists its own.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "formats/onnx/export/nodes.h"
#include "graph/graph.h"

namespace weft::onnx::exporter {

/// An operation that is being exported, with the values of its operands.
class Step : public Call {
 public:
  Step(Writer& writer, const Graph& graph, const Operation& operation, Values operands)
      : Call(operation.call), writer(writer), graph(graph), operation(operation), operands_(std::move(operands)) {}

  /// An operand as it is held, which for uint8 may be as bool.
  [[nodiscard]] const Value& held(size_t index = 0) const { return operands_[index]; }
  [[nodiscard]] Value truth(size_t index) const { return cast(held(index), Element::kBool); }
  /// An operand in its declared type.
  [[nodiscard]] Value input(size_t index = 0) const {
    return held(index).type == Element::kBool ? cast(held(index), Element::kUint8) : held(index);
  }
  [[nodiscard]] Value operand(std::string_view name) const { return input(operand_index(name)); }
  [[nodiscard]] Values inputs() const {
    Values all;
    for (size_t i = 0; i < operands_.size(); ++i) all.push_back(input(i));
    return all;
  }

  [[nodiscard]] const Shape& shape(size_t index = 0) const { return graph[*operation.inputs[index]].descriptor.shape; }
  [[nodiscard]] int rank() const { return static_cast<int>(shape().size()); }
  [[nodiscard]] const Descriptor& result(size_t index = 0) const { return graph[operation.outputs[index]].descriptor; }
  [[nodiscard]] int axis() const { return static_cast<int>(integer("axis")); }

  Writer& writer;
  const Graph& graph;
  const Operation& operation;

 private:
  Values operands_;
};

/// An operation's results, which the caller casts to their declared types. Most rules return a lone Value.
struct Results {
  Results(Value value) : values{std::move(value)} {}
  Results(Values several) : values(std::move(several)) {}

  Values values;
};

using Rule = std::function<Results(const Step&)>;
using Rules = std::map<std::string_view, Rule>;

Rules arithmetic_rules();
Rules elementwise_rules();
Rules gathering_rules();
Rules movement_rules();
Rules quantization_rules();
Rules recurrent_rules();
Rules reduction_rules();
Rules resampling_rules();
Rules window_rules();

/// Null if there is none.
const Rule* find_rule(std::string_view op);

/// For an operator that ONNX has under another name.
inline Rule same_as(std::string_view op) {
  return [op](const Step& s) { return node(op, s.inputs()); };
}

}  // namespace weft::onnx::exporter
