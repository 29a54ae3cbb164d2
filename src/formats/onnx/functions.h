// The operators that a model may use: those with a converter, and the functions that it defines itself.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "formats/onnx/proto.h"

namespace weft::onnx {

class Functions {
 public:
  explicit Functions(const ModelProto& model);

  /// The one that the node calls, or null.
  [[nodiscard]] const FunctionProto* find(const NodeProto& node) const;

 private:
  using Key = std::tuple<std::string_view, std::string_view, std::string_view>;  // domain, name, overload
  std::map<Key, const FunctionProto*> functions_;
};

/// Throws if `count` nodes are too many to import from subgraphs and functions, each counted as often as it is used.
void check_nested_nodes(int64_t count);

/// Lists at once every operator that is not supported. Also refuses functions that call themselves or expand too far.
void check_operators(const GraphProto& graph, const Functions& functions);

}  // namespace weft::onnx
