#include "formats/onnx/functions.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

std::string_view full_domain(std::string_view domain) { return domain.empty() ? "ai.onnx" : domain; }

/// Walks each node that the model can reach once, however often its function is called.
class Survey {
 public:
  explicit Survey(const Functions& functions) : functions_(functions) {}

  /// Returns how many nodes lie within these.
  int64_t visit(const std::vector<NodeProto>& nodes, int depth) {
    check_nesting(depth);
    int64_t nested = 0;
    for (const NodeProto& node : nodes) {
      nested += visit(node.attributes, depth + 1);
      if (const FunctionProto* function = functions_.find(node)) {
        nested += visit(*function, depth + 1);
      } else if (find_converter(node) == nullptr) {
        ++unsupported_[{full_domain(node.domain), node.op_type}];
      }
      check_nested_nodes(nested);
    }
    return nested;
  }

  void refuse_unsupported() const {
    std::vector<std::string> entries;
    for (const auto& [key, count] : unsupported_) {
      const auto& [domain, type] = key;
      entries.push_back(text("{} (domain {}, {} node{})", quote(type), quote(domain), count, count == 1 ? "" : "s"));
    }
    if (!entries.empty()) fail(ErrorCode::kNotSupported, "these operators are not supported: {}", join(entries));
  }

 private:
  int64_t visit(const std::vector<AttributeProto>& attributes, int depth) {
    int64_t nodes = 0;
    for (const AttributeProto& attribute : attributes) {
      if (const auto* graph = std::get_if<Subgraph>(&attribute.value)) {
        nodes += std::ssize((*graph)->nodes) + visit((*graph)->nodes, depth);
      }
    }
    return nodes;
  }

  int64_t visit(const FunctionProto& function, int depth) {
    const auto [entry, is_new] = expansions_.try_emplace(&function);
    std::optional<int64_t>& nodes = entry->second;
    if (is_new) nodes = std::ssize(function.nodes) + visit(function.nodes, depth) + visit(function.defaults, depth);
    if (!nodes) fail(ErrorCode::kInvalidFile, "the function {} calls itself", quote(function.name));
    return *nodes;
  }

  const Functions& functions_;
  std::map<const FunctionProto*, std::optional<int64_t>> expansions_;  // empty while the function is being visited
  std::map<std::pair<std::string_view, std::string_view>, int> unsupported_;
};

}  // namespace

Functions::Functions(const ModelProto& model) {
  for (const FunctionProto& function : model.functions) {
    if (!functions_.emplace(Key(full_domain(function.domain), function.name, function.overload), &function).second) {
      fail(ErrorCode::kInvalidFile, "the function {} is defined twice", quote(function.name));
    }
  }
}

const FunctionProto* Functions::find(const NodeProto& node) const {
  const auto found = functions_.find({full_domain(node.domain), node.op_type, node.overload});
  return found != functions_.end() ? found->second : nullptr;
}

void check_nested_nodes(int64_t count) {
  constexpr int64_t kMaxNestedNodes = 250'000;  // several times what the largest language models have
  if (count > kMaxNestedNodes) {
    fail(ErrorCode::kNotSupported, "subgraphs and functions that expand to more than {} nodes are not supported",
         kMaxNestedNodes);
  }
}

void check_operators(const GraphProto& graph, const Functions& functions) {
  Survey survey(functions);
  survey.visit(graph.nodes, 0);
  survey.refuse_unsupported();
}

}  // namespace weft::onnx
