#include "backends/cpu/executable.h"

#include <algorithm>
#include <list>
#include <utility>

#include "backends/cpu/archive.h"
#include "backends/cpu/describe.h"
#include "core/system.h"

namespace weft::cpu {

std::byte* Arena::reserve(int64_t bytes) {
  if (!memory_ || bytes > bytes_) {
    memory_.reset();  // first, so that both never exist at once
    memory_ = allocate(bytes);
    bytes_ = bytes;
  }
  return memory_.get();
}

struct CpuExecutable::Workspace {
  std::list<std::pair<Bindings, Plan>> plans;  // the most recently used first
  std::vector<std::byte*> buffers;
};

CpuExecutable::CpuExecutable(const prim::Values& outputs, const Machine& machine, std::shared_ptr<ThreadPool> pool,
                             Arenas arenas)
    : schedule_(outputs), machine_(machine), pool_(std::move(pool)), arenas_(std::move(arenas)) {}

CpuExecutable::~CpuExecutable() = default;

void CpuExecutable::save(ArchiveWriter& to) const { write_graph(to, schedule_); }

const Plan& CpuExecutable::find_plan(Workspace& workspace, const Bindings& bindings) const {
  constexpr size_t kKeptPlans = 16;
  auto& plans = workspace.plans;
  const auto found = std::ranges::find_if(plans, [&](const auto& entry) { return entry.first == bindings; });
  if (found != plans.end()) {
    plans.splice(plans.begin(), plans, found);
  } else {
    plans.emplace_front(bindings, Planner::plan(schedule_, bindings, machine_));
    if (plans.size() > kKeptPlans) plans.pop_back();
  }
  return plans.front().second;
}

void CpuExecutable::run(const Bindings& bindings, std::span<const std::byte* const> inputs,
                        std::span<std::byte* const> outputs) const {
  const auto lease = workspaces_.lease();
  Workspace& workspace = *lease;
  const Plan& plan = find_plan(workspace, bindings);

  const auto memory = arenas_->lease();
  std::byte* arena = memory->reserve(checked_add(plan.arena_bytes, checked_mul(plan.scratch_bytes, machine_.threads)));
  workspace.buffers.resize(plan.buffers.size());
  plan.locate(arena, inputs, outputs, workspace.buffers);
  const Frame frame(workspace.buffers, arena + plan.arena_bytes, plan.scratch_bytes, *pool_);
  Profiler* profiler = Profiler::current();
  if (profiler == nullptr) return plan.run(frame);
  for (size_t i = 0; i < plan.steps.size();) {
    const Plan::Source source = plan.sources[i];
    profiler->time(describe(source, schedule_, bindings), [&] {
      for (; i < plan.steps.size() && plan.sources[i] == source; ++i) plan.steps[i].run(frame);
    });
  }
}

}  // namespace weft::cpu
