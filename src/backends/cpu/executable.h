#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/cpu/planner.h"
#include "core/pool.h"

namespace weft::cpu {

/// Runs a primitive graph, planning it anew for sizes that it hasn't met lately.
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const prim::Values& outputs, const Machine& machine, std::shared_ptr<ThreadPool> pool);
  CpuExecutable(const CpuExecutable&) = delete;
  CpuExecutable& operator=(const CpuExecutable&) = delete;
  ~CpuExecutable() override;

  void run(const Bindings& bindings, std::span<const std::byte* const> inputs,
           std::span<std::byte* const> outputs) const override;

 private:
  /// All that a run changes. Each run has one to itself.
  struct Workspace;

  const Plan& find_plan(Workspace& workspace, const Bindings& bindings) const;

  Schedule schedule_;
  Machine machine_;
  std::shared_ptr<ThreadPool> pool_;
  mutable Pool<Workspace> workspaces_;
};

}  // namespace weft::cpu
