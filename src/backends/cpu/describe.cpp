#include "backends/cpu/describe.h"

#include <algorithm>

#include "core/text.h"
#include "primitives/describe.h"

namespace weft::cpu {

StepProfile describe(const Plan::Source& source, const Schedule& schedule, const Bindings& bindings) {
  const auto bytes_of = [&](int entry) {
    const prim::Node& node = *schedule.entries[entry].node;
    return byte_size(node.type(), evaluate(node.shape(), bindings));
  };
  const prim::Node& last = *schedule.entries[source.last].node;
  StepProfile step = {.kind = "copy",
                      .sources = {},
                      .result = text("{}{}", last.type(), evaluate(last.shape(), bindings)),
                      .bytes = bytes_of(source.last)};
  if (source.copies) {
    if (last.origin) step.sources = *last.origin;
    step.bytes *= 2;
    return step;
  }

  std::vector<std::string_view> kinds;
  for (int index = source.first; index <= source.last; ++index) {
    const auto& entry = schedule.entries[index];
    const prim::Node& node = *entry.node;
    if (index < source.last && (node.is_view() || node.inputs().empty())) continue;
    kinds.push_back(kind_of(node));
    if (node.origin) step.sources = concatenated(std::move(step.sources), *node.origin);
    step.multiply_adds += multiply_adds(node).evaluate(bindings);
    for (const int input : entry.inputs) {
      const int storage = schedule.entries[input].storage;
      const bool stays_in_cache = storage >= source.first && !schedule.entries[storage].inputs.empty();
      if (stays_in_cache) continue;
      // A broadcast reads no more than there is, and a gather no more than it writes.
      step.bytes += std::min({bytes_of(input), bytes_of(storage), bytes_of(node.is<prim::Gather>() ? index : input)});
    }
  }
  step.kind = join(kinds, " + ");
  return step;
}

}  // namespace weft::cpu
