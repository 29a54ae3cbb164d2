#include "backends/cpu/cpu.h"

#include <mutex>
#include <utility>

#include "backends/cpu/archive.h"
#include "backends/cpu/executable.h"
#include "backends/cpu/isa.h"
#include "backends/cpu/steps/steps.h"
#include "compiler/lower.h"
#include "compiler/passes.h"
#include "compiler/share_constants.h"
#include "core/system.h"

namespace weft::cpu {
namespace {

constexpr int kMaxThreads = 1024;

class CpuBackend final : public Backend {
 public:
  CpuBackend(const Machine& machine, bool optimize)
      : machine_(machine), pool_(std::make_shared<ThreadPool>(machine.threads)), optimize_(optimize) {}

  [[nodiscard]] std::unique_ptr<Executable> compile(Graph graph) const override {
    return compile(graph, [&](const prim::Values& values) { return compute(values); });
  }

  [[nodiscard]] std::vector<std::unique_ptr<Executable>> compile_together(std::vector<Graph> graphs) const override {
    SharedConstants shared([&](const prim::Values& values) { return compute(values); });
    std::vector<std::unique_ptr<Executable>> executables;
    executables.reserve(graphs.size());
    for (Graph& graph : graphs) {
      executables.push_back(compile(graph, [&](const prim::Values& values) { return shared.evaluate(values); }));
    }
    return executables;
  }

  [[nodiscard]] std::unique_ptr<Executable> restore(ArchiveReader& from) const override {
    return std::make_unique<CpuExecutable>(read_graph(from), machine_, pool_, shared_arenas());
  }

  [[nodiscard]] std::string target() const override {
    return text("cpu {} {} {} {}", machine_.kernels->isa, has_fast_integer_products(*machine_.kernels),
                machine_.narrows, optimize_);
  }

  [[nodiscard]] std::string description() const override {
    return text("cpu ({}, {} thread{}{})", machine_.kernels->isa, pool_->threads(), pool_->threads() == 1 ? "" : "s",
                machine_.narrows ? ", reduced precision" : "");
  }

 private:
  [[nodiscard]] std::unique_ptr<Executable> compile(Graph& graph, const Evaluator& evaluate) const {
    if (!optimize_) graph.load_constants();  // otherwise folding does
    return std::make_unique<CpuExecutable>(prepare(lower(graph), evaluate), machine_, pool_, shared_arenas());
  }

  /// They last as long as any graph that uses them.
  [[nodiscard]] Arenas shared_arenas() const {
    const std::scoped_lock lock(arenas_mutex_);
    Arenas arenas = arenas_.lock();
    if (!arenas) arenas_ = arenas = std::make_shared<Pool<Arena>>();
    return arenas;
  }

  [[nodiscard]] prim::Values prepare(prim::Values outputs, const Evaluator& evaluate) const {
    if (optimize_) outputs = optimize(std::move(outputs), has_fast_integer_products(*machine_.kernels));
    const auto rule = [&](const prim::Value& node, const Readers& readers) { return select(node, readers, evaluate); };
    outputs = rewrite(std::move(outputs), {rule});
    if (!optimize_) return outputs;
    return fold_constants(outputs, evaluate);
  }

  /// The Operation that stands in for a primitive, if it needs one.
  [[nodiscard]] prim::Value select(const prim::Value& node, const Readers& readers, const Evaluator& evaluate) const {
    if (node->is<prim::Interpolate>() && optimize_) return select_resample(node, readers);
    if (node->is<prim::MatMul>()) return select_matmul(node, machine_);
    if (node->is<prim::IntegerMatMul>()) return select_integer_matmul(node, machine_);
    if (node->is<prim::Conv>()) return select_convolution(node, machine_);
    const auto* loop = node->as<prim::Recurrence>();
    if (loop == nullptr) return nullptr;
    return replace(node, CompiledRecurrence{prepare({loop->body}, evaluate)[0]}, node->inputs());
  }

  /// The results share one allocation, which gets huge pages and has the weights in the order that runs read them.
  [[nodiscard]] std::vector<Tensor> compute(const prim::Values& fixed_values) const {
    Extents offsets = {0};
    for (const prim::Value& value : fixed_values) {
      const int64_t bytes = byte_size(value->type(), evaluate(value->shape(), {}));
      offsets.push_back(checked_add(offsets.back(), round_up(bytes, kAlignment)));
    }
    const std::shared_ptr<std::byte> memory = allocate(offsets.back());
    // Threads that met at a fresh huge page would each clear one, and all but one would be thrown away.
    pool_->run(offsets.back() / kHugePage, [&](int64_t page, int) { memory.get()[page * kHugePage] = {}; });
    std::vector<Tensor> tensors;
    std::vector<std::byte*> buffers;
    for (size_t i = 0; i < fixed_values.size(); ++i) {
      buffers.push_back(memory.get() + offsets[i]);
      tensors.emplace_back(fixed_values[i]->type(), evaluate(fixed_values[i]->shape(), {}),
                           std::shared_ptr<std::byte>(memory, buffers.back()));
    }
    CpuExecutable(fixed_values, machine_, pool_, std::make_shared<Pool<Arena>>()).run({}, {}, buffers);
    return tensors;
  }

  Machine machine_;
  std::shared_ptr<ThreadPool> pool_;
  bool optimize_;
  mutable std::mutex arenas_mutex_;
  mutable std::weak_ptr<Pool<Arena>> arenas_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Options& options) {
  if (options.threads < 0 || options.threads > kMaxThreads) {
    fail("threads is {}, but must be from 1 to {}, or 0 for every processor", options.threads, kMaxThreads);
  }
  const Kernels& kernels = choose_kernels(options.isa);
  const Machine machine = {&kernels, options.threads > 0 ? options.threads : available_processors(),
                           options.cache_bytes > 0 ? options.cache_bytes : level2_cache_bytes(),
                           options.reduced_precision && has_fast_integer_products(kernels)};
  return std::make_unique<CpuBackend>(machine, options.optimize);
}

}  // namespace weft::cpu
