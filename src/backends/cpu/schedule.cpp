#include "backends/cpu/schedule.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace weft::cpu {

namespace {

int intern(const Shape& shape, std::vector<Shape>& shapes) {
  constexpr int64_t kMostCompared = 32;
  for (int64_t i = std::ssize(shapes) - 1; i >= std::max<int64_t>(std::ssize(shapes) - kMostCompared, 0); --i) {
    if (shapes[i] == shape) return static_cast<int>(i);
  }
  shapes.push_back(shape);
  return static_cast<int>(shapes.size()) - 1;
}

}  // namespace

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
    Inputs inputs;
    for (const prim::Value& input : node->inputs()) inputs.push_back(read(input));
    const auto position = static_cast<int>(entries.size());
    const int storage = node->is_view() ? entries[inputs[0]].storage : position;
    entries.push_back({node, std::move(inputs), intern(node->shape(), shapes), storage});
    positions.emplace(node, position);
  }
  for (const prim::Value& output : output_values) outputs.push_back(read(output));
}

}  // namespace weft::cpu
