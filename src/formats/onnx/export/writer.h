#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/onnx/export/model.h"

namespace weft::onnx::exporter {

class Writer;

/// A tensor in the model. By default, an optional input that is left out.
struct Value {
  Writer* writer = nullptr;
  ValueId id = 0;
  Element type{};
  std::optional<Tensor> constant{};

  explicit operator bool() const { return id != 0; }
};
using Values = std::vector<Value>;

/// Hands out each name once.
class UniqueNames {
 public:
  /// `wanted` if it is free, and otherwise that with a number.
  std::string take(const std::string& wanted);

 private:
  std::unordered_map<std::string, int> clashes_;
};

/// Builds a Model, node by node.
class Writer {
 public:
  /// Keeps the names of other values away from a port's. Returns another name if this one is taken already.
  std::string reserve(const std::string& name) { return value_names_.take(name); }
  Value input(const std::string& reserved_name, const Type& type);
  void output(const std::string& reserved_name, const Value& result, const Type& type);
  void require_opset(int64_t opset) { model_.opset = std::max(model_.opset, opset); }
  Model finish() && { return std::move(model_); }

  Value constant(const Tensor& tensor);
  Value scalar(Element type, Number number) { return constant(Tensor::scalar(storage_of(type), number)); }
  /// Adds a node just as it is given.
  Values add(std::string_view op, const Values& inputs, const std::vector<Element>& results,
             Attributes attributes = {});
  /// Names the nodes that `write` adds after `label`.
  Values labelled(const std::string& label, const std::function<Values()>& write);
  /// A graph for an attribute. `write` takes its inputs and gives its outputs, and may read any value made so far.
  std::shared_ptr<const Body> subgraph(const std::vector<Type>& inputs, const std::vector<Type>& outputs,
                                       const std::function<Values(const Values&)>& write);
  /// What `write` gave for `key`, if that is still in scope.
  Value once(const std::string& key, const std::function<Value()>& write);

  /// Says how to get a named size, as an int64 scalar, should it be needed.
  void define_size(const std::string& name, std::function<Value()> read);
  /// Defines the named sizes in `shape` that have no definition yet, as those of `x`.
  void define_sizes(const Value& x, const Shape& shape);
  /// An int64 scalar.
  Value size(const Dim& dim);
  /// An int64 vector.
  Value sizes(const Shape& dims);
  Value axes(const Axes& axes) { return sizes({axes.begin(), axes.end()}); }

 private:
  /// What a subgraph inherits, and what is forgotten at its end.
  struct Scope {
    std::map<std::string, Value> written;
    std::map<std::string, std::function<Value()>> named_sizes;
  };

  Value make_value(std::string name, Element type);
  Value compute(const Dim& dim);

  Model model_;
  Scope scope_;
  UniqueNames value_names_, node_names_;
  std::map<std::string, Value> small_constants_;
  std::string label_;
};

}  // namespace weft::onnx::exporter
