#include "primitives/describe.h"

#include <algorithm>
#include <array>
#include <span>
#include <unordered_set>

namespace weft::prim {
namespace {

using NodeSet = std::unordered_set<const Node*>;

/// The nodes behind `value` that have no origin. `known` receives the first ones that do.
NodeSet new_nodes(const Value& value, NodeSet& known) {
  NodeSet found;
  for (std::vector pending = {value.get()}; !pending.empty();) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node->origin) {
      known.insert(node);
    } else if (found.insert(node).second) {
      for (const Value& input : node->inputs()) pending.push_back(input.get());
    }
  }
  return found;
}

}  // namespace

std::string_view kind_of(const Node& node) {
  // In the order of Primitive's alternatives.
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"input", "constant", "measure",   "iota",        "random",    "reshape", "expand",         "transpose",
       "slice", "concat",   "pad",       "unpack",      "map",       "reduce",  "gather",         "scatter",
       "scan",  "top",      "suppress",  "interpolate", "fourier",   "matmul",  "integer matmul", "conv",
       "pool",  "softmax",  "normalize", "attention",   "recurrence"});
  static_assert(kKinds.size() + 1 == std::variant_size_v<Primitive>, "each primitive but Native is named here");
  return node.is<Native>() ? (*node.as<Native>())->kind : kKinds[node.primitive().index()];
}

Dim multiply_adds(const Node& node) {
  if (const auto* native = node.as<Native>()) return (*native)->multiply_adds;
  if (node.is<MatMul, IntegerMatMul>()) return element_count(node.shape()) * node.input(0)->shape().back();
  if (node.is<Conv>()) return element_count(node.shape()) * element_count(std::span(node.input(1)->shape()).first(3));
  if (node.is<Attention>()) {
    const Dim queries = element_count(std::span(node.shape()).first(node.rank() - 1));
    return queries * node.input(1)->shape().back() * (node.input(0)->shape().back() + node.shape().back());
  }
  Dim total = 0;
  if (const auto* loop = node.as<Recurrence>()) {
    for (const Value& inner : in_order({loop->body})) total = total + node.shape()[0] * multiply_adds(*inner);
  }
  return total;
}

void attribute(const Value& value, const Origin& origin) {
  NodeSet known;
  for (const Node* node : new_nodes(value, known)) node->origin = origin;
}

void inherit_origins(const Value& better, const Value& old) {
  constexpr size_t kMostSwallowed = 64;  // a rule that drops an input would otherwise lead through the whole graph
  NodeSet kept;
  const NodeSet fresh = new_nodes(better, kept);
  if (fresh.empty()) return;

  std::vector swallowed = {old.get()};
  for (size_t i = 0; i < std::min(swallowed.size(), kMostSwallowed); ++i) {
    for (const Value& input : swallowed[i]->inputs()) {
      if (!input->is_fixed() && kept.insert(input.get()).second) swallowed.push_back(input.get());
    }
  }
  std::vector<std::string> calls;
  for (auto node = swallowed.rbegin(); node != swallowed.rend(); ++node) {
    // A transposition travels through a whole network, and would gather all its names.
    if (!(*node)->origin || ((*node)->is_view() && *node != old.get())) continue;
    for (const std::string& call : *(*node)->origin) {
      if (std::ranges::count(calls, call) == 0) calls.push_back(call);
    }
  }
  const auto origin = std::make_shared<const std::vector<std::string>>(std::move(calls));
  for (const Node* node : fresh) node->origin = origin;
}

}  // namespace weft::prim
