#include "compiler/rewrite.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "core/error.h"
#include "primitives/describe.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

// Real graphs settle in two or three sweeps. Stopping early only leaves some speed behind.
constexpr int kMaxSweeps = 8;

/// What a sweep needs to know of a graph. It serves for as long as sweeps change nothing.
struct Survey {
  explicit Survey(const Values& outputs) : order(prim::in_order(outputs)), readers(order, outputs) {}

  Values order;
  Readers readers;
};

/// Returns whether it replaced any node.
bool sweep(Values& outputs, Survey& survey, const Rule& rule) {
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_map<const prim::Node*, Value> replacements(&memory);
  const auto is_replaced = [&](const Value& value) { return replacements.contains(value.get()); };
  const auto replaced = [&](Values values) {
    for (Value& value : values) {
      if (is_replaced(value)) value = replacements.at(value.get());
    }
    return values;
  };
  for (const Value& original : survey.order) {
    const bool has_new_input = std::ranges::any_of(original->inputs(), is_replaced);
    Value node = has_new_input ? prim::with_inputs(original, replaced(original->inputs())) : original;
    while (Value better = rule(node, survey.readers)) {
      ensure(better->descriptor() == original->descriptor(), "a rewrite keeps a value's type and shape");
      prim::inherit_origins(better, node);
      node = std::move(better);
    }
    if (node == original) continue;
    survey.readers.add(node, survey.readers.count(original));
    replacements.emplace(original.get(), std::move(node));
  }
  outputs = replaced(std::move(outputs));
  return !replacements.empty();
}

}  // namespace

Readers::Readers(const Values& order, const Values& outputs) {
  counts_.reserve(order.size());
  for (const Value& output : outputs) add(output, 1);
  for (const Value& node : order) {
    SmallVector<const prim::Node*, prim::kMaxOperands> distinct;
    for (const Value& input : node->inputs()) distinct.push_back(input.get());
    std::ranges::sort(distinct);
    for (const prim::Node* input : std::span(distinct.begin(), std::unique(distinct.begin(), distinct.end())))
      ++counts_[input];
  }
}

Values rewrite(Values outputs, std::initializer_list<Rule> rules) {
  std::optional<Survey> survey(outputs);
  for (const Rule& rule : rules) {
    for (int i = 0; i < kMaxSweeps && sweep(outputs, *survey, rule); ++i) survey.emplace(outputs);
  }
  return outputs;
}

}  // namespace weft
