// Imports the nodes of one graph or one call of a function, and knows the values that they can name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "formats/onnx/abbreviations.h"
#include "formats/onnx/emitter.h"
#include "formats/onnx/functions.h"
#include "formats/onnx/guesses.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/tensors.h"

namespace weft::onnx {

/// What all of a model's scopes share.
struct Workshop {
  Builder& builder;
  TensorReader& tensors;
  const Functions& functions;
  Guesses& guesses;
  bool abbreviates = false;  ///< See Abbreviations.
  int depth = 0;
  int64_t nested_nodes = 0;
};

class Scope {
 public:
  /// For the model's own graph.
  Scope(Workshop& workshop, std::optional<int64_t> opset);

  void define(std::string_view name, Value value) { define(name, Entry{std::move(value)}); }
  [[nodiscard]] const Value& find(std::string_view name) const;
  [[nodiscard]] Guesses& guesses() const { return workshop_.guesses; }

  /// Returns the graph's inputs, less those that are initializers too, as old exporters list them.
  std::vector<ValueInfoProto> add_initializers(const GraphProto& graph);
  void add_nodes(const std::vector<NodeProto>& nodes);

  /// Imports a graph that is an attribute of one of this scope's nodes, and returns its outputs.
  [[nodiscard]] Values inline_graph(const GraphProto& graph, const Values& arguments) const;

 private:
  /// What a name stands for. With neither member, it is a function's optional input that the call left out.
  struct Entry {
    std::optional<Value> value{};
    /// An optional output that its converter doesn't compute. Models often declare them, so only reading is refused.
    std::string unsupported{};
  };
  /// The call of the function that a scope is in.
  struct Invocation {
    const Scope& caller;
    const NodeProto& node;
    const FunctionProto& function;
    std::string name;  ///< Of the outermost call, for labels.
  };

  void define(std::string_view name, Entry entry);
  [[nodiscard]] const Entry& entry(std::string_view name) const;
  [[nodiscard]] std::optional<Value> argument(std::string_view name) const;

  [[nodiscard]] NodeProto with_attributes_resolved(NodeProto node) const;
  void add_node(const NodeProto& node);
  void convert(const NodeProto& proto, const std::string& label);
  void inline_function(const NodeProto& node, const FunctionProto& function);

  Workshop& workshop_;
  std::optional<int64_t> opset_;
  const Scope* outer_ = nullptr;  // whose values this one sees; a function sees none
  const Invocation* invocation_ = nullptr;
  std::unordered_map<std::string_view, Entry> entries_;
  Abbreviations abbreviations_;  // each scope's own, since a block's late sizes are not seen outside it
};

}  // namespace weft::onnx
