#pragma once

#include <memory>

#include "backends/backend.h"
#include "backends/cpu/planner.h"
#include "core/pool.h"

namespace weft::cpu {

/// What one run works in: its buffers, then each thread's scratch. Nothing in it outlasts the run, so graphs share
/// these.
class Arena {
 public:
  /// At least this much.
  std::byte* reserve(int64_t bytes);

 private:
  std::shared_ptr<std::byte> memory_;
  int64_t bytes_ = 0;
};
using Arenas = std::shared_ptr<Pool<Arena>>;

/// Runs a primitive graph, planning it anew for sizes that it hasn't met lately.
class CpuExecutable final : public Executable {
 public:
  CpuExecutable(const prim::Values& outputs, const Machine& machine, std::shared_ptr<ThreadPool> pool, Arenas arenas);
  CpuExecutable(const CpuExecutable&) = delete;
  CpuExecutable& operator=(const CpuExecutable&) = delete;
  ~CpuExecutable() override;

  void run(const Bindings& bindings, std::span<const std::byte* const> inputs,
           std::span<std::byte* const> outputs) const override;
  void save(ArchiveWriter& to) const override;

 private:
  /// All that a run changes outside its arena. Each run has one to itself.
  struct Workspace;

  const Plan& find_plan(Workspace& workspace, const Bindings& bindings) const;

  Schedule schedule_;
  Machine machine_;
  std::shared_ptr<ThreadPool> pool_;
  Arenas arenas_;
  mutable Pool<Workspace> workspaces_;
};

}  // namespace weft::cpu
