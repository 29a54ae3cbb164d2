#include "compiler/rewrite.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "primitives/describe.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

// Real graphs settle in two or three sweeps. Stopping early only leaves some speed behind.
constexpr int kMaxSweeps = 8;

Readers count_readers(const Values& order, const Values& outputs) {
  Readers readers;
  for (const Value& output : outputs) readers.add(output, 1);
  for (const Value& node : order) {
    Values distinct = node->inputs();
    std::ranges::sort(distinct);
    distinct.erase(std::unique(distinct.begin(), distinct.end()), distinct.end());
    for (const Value& input : distinct) readers.add(input, 1);
  }
  return readers;
}

Values sweep(const Values& outputs, const Rule& rule) {
  const Values order = prim::in_order(outputs);
  Readers readers = count_readers(order, outputs);
  std::unordered_map<Value, Value> replacements;
  const auto replaced = [&](Values values) {
    for (Value& value : values) value = replacements.at(value);
    return values;
  };
  for (const Value& original : order) {
    Value node = prim::with_inputs(original, replaced(original->inputs()));
    while (Value better = rule(node, readers)) {
      ensure(better->descriptor() == original->descriptor(), "a rewrite keeps a value's type and shape");
      prim::inherit_origins(better, node);
      node = std::move(better);
    }
    if (node != original) readers.add(node, readers.count(original));
    replacements.emplace(original, std::move(node));
  }
  return replaced(outputs);
}

}  // namespace

Values rewrite(Values outputs, const Rule& rule) {
  for (int i = 0; i < kMaxSweeps; ++i) {
    const Values before = std::exchange(outputs, sweep(outputs, rule));
    if (outputs == before) break;
  }
  return outputs;
}

}  // namespace weft
