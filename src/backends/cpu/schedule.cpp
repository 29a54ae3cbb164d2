#include "backends/cpu/schedule.h"

#include <unordered_map>
#include <utility>

namespace weft::cpu {

Schedule::Schedule(const prim::Values& output_values) {
  std::unordered_map<prim::Value, int> positions;
  const auto read = [&](const prim::Value& value) {
    const int position = positions.at(value);
    const auto now = static_cast<int>(entries.size());
    Entry& entry = entries[position];
    ++entry.readers;
    entry.last_reader = now;
    entries[entry.storage].last_use = now;
    return position;
  };
  for (const prim::Value& node : prim::in_order(output_values)) {
    std::vector<int> inputs;
    for (const prim::Value& input : node->inputs()) inputs.push_back(read(input));
    const auto position = static_cast<int>(entries.size());
    const int storage = node->is_view() ? entries[inputs[0]].storage : position;
    entries.push_back({node, std::move(inputs), storage});
    positions.emplace(node, position);
  }
  for (const prim::Value& output : output_values) outputs.push_back(read(output));
}

}  // namespace weft::cpu
