#include <utility>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

/// Runs the body's own plan once for each step. It writes each state straight into the result, and reads it from there.
struct RecurrenceStep {
  Plan body;
  std::vector<Address> inputs;
  Address result, arena, pointers;
  int64_t steps, state_bytes, item_bytes;

  void operator()(const Frame& frame) const {
    const std::span arguments(frame.at<std::byte*>(pointers), inputs.size());
    const std::span buffers(arguments.data() + arguments.size(), body.buffers.size());
    std::ranges::transform(inputs, arguments.begin(), [&](Address address) { return frame.at(address); });
    for (int64_t step = 0; step < steps; ++step) {
      std::byte* state = frame.at(result) + step * state_bytes;
      body.locate(frame.at(arena), arguments, {&state, 1}, buffers);
      body.run(frame.with_buffers(buffers, step % 2 == 1));
      arguments[0] = state;
      arguments[1] += item_bytes;
    }
  }
};

}  // namespace

void plan(Planner& planner, const CompiledRecurrence& recurrence) {
  Plan body = Planner::plan(Schedule({recurrence.body}), planner.bindings(), planner.machine());
  std::vector<Address> inputs;
  for (size_t i = 0; i < planner.node().inputs().size(); ++i) inputs.push_back(planner.dense_input(i).address);
  const View& result = planner.result();
  const int64_t steps = result.extents[0];
  const auto bytes_per_step = [&](const View& view) { return byte_size(view.type, view.extents) / steps; };
  const Address arena = planner.temporary(DataType::kUint8, {body.arena_bytes}).address;
  const Address pointers =
      planner.temporary(DataType::kUint64, {std::ssize(inputs) + std::ssize(body.buffers)}).address;
  const int64_t scratch_bytes = body.scratch_bytes;
  planner.add_step(RecurrenceStep{std::move(body), std::move(inputs), result.address, arena, pointers, steps,
                                  bytes_per_step(result), bytes_per_step(planner.input(1))},
                   scratch_bytes);
}

}  // namespace weft::cpu
