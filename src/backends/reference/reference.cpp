#include "backends/reference/reference.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

#include "backends/profile.h"
#include "backends/reference/step.h"
#include "core/error.h"
#include "graph/archive.h"

namespace weft::reference {
namespace {

const Rule& rule_for(std::string_view name) {
  static const Rules rules = [] {
    Rules all;
    for (const auto family :
         {elementwise_rules, gathering_rules, matrix_rules, movement_rules, normalization_rules, quantization_rules,
          recurrent_rules, reduction_rules, resampling_rules, selection_rules, signal_rules, window_rules}) {
      all.merge(family());
    }
    return all;
  }();
  const auto found = rules.find(name);
  if (found == rules.end()) fail(ErrorCode::kNotSupported, "the reference back end does not implement {}", name);
  return found->second;
}

class Interpreter final : public Executable {
 public:
  explicit Interpreter(Graph graph) : graph_(std::move(graph)) {
    for (const Operation& operation : graph_.operations) {
      for (const std::optional<OperandId>& id : operation.inputs) {
        if (id) last_reader_[*id] = &operation;
      }
    }
    for (const OperandId id : graph_.outputs) last_reader_[id] = nullptr;
  }

  void run(const Bindings& bindings, std::span<const std::byte* const> inputs,
           std::span<std::byte* const> outputs) const override {
    const uint64_t run = runs_++;
    std::map<OperandId, Tensor> live;
    const auto value_of = [&](OperandId id) { return graph_[id].constant ? *graph_[id].constant : live.at(id); };

    for (size_t i = 0; i < inputs.size(); ++i) {
      const auto& [type, shape] = graph_[graph_.inputs[i]].descriptor;
      live.emplace(graph_.inputs[i], Tensor::borrow(type, weft::evaluate(shape, bindings), inputs[i]));
    }
    for (const Operation& operation : graph_.operations) {
      std::vector<std::optional<Tensor>> operands;
      for (const std::optional<OperandId>& id : operation.inputs) {
        operands.push_back(id ? std::optional(value_of(*id)) : std::nullopt);
      }
      std::vector<Tensor> results;
      const auto work = [&] { results = evaluate(graph_, operation, operands, bindings, run); };
      if (Profiler* profiler = Profiler::current()) {
        const auto& [type, shape] = graph_[operation.outputs[0]].descriptor;
        profiler->time({.kind = std::string(operation.call.op->name),
                        .sources = {operation.call.place()},
                        .result = text("{}{}", type, weft::evaluate(shape, bindings))},
                       work);
      } else {
        work();
      }
      for (size_t i = 0; i < results.size(); ++i) {
        if (last_reader_.contains(operation.outputs[i])) live.emplace(operation.outputs[i], results[i]);
      }
      for (const std::optional<OperandId>& id : operation.inputs) {
        if (id && last_reader_.at(*id) == &operation) live.erase(*id);
      }
    }
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor output = value_of(graph_.outputs[i]);
      std::copy_n(output.data(), output.byte_size(), outputs[i]);
    }
  }

  void save(ArchiveWriter& to) const override { to.write(graph_); }

 private:
  Graph graph_;
  std::map<OperandId, const Operation*> last_reader_;  // null for the graph's outputs, which outlive every operation
  mutable std::atomic<uint64_t> runs_ = 0;
};

class ReferenceBackend final : public Backend {
 public:
  [[nodiscard]] std::unique_ptr<Executable> compile(Graph graph) const override {
    graph.load_constants();
    return std::make_unique<Interpreter>(std::move(graph));
  }
  [[nodiscard]] std::unique_ptr<Executable> restore(ArchiveReader& from) const override {
    return std::make_unique<Interpreter>(from.read<Graph>());
  }
  [[nodiscard]] std::string target() const override { return description(); }
  [[nodiscard]] std::string description() const override { return "reference"; }
};

}  // namespace

std::unique_ptr<Backend> make_backend() { return std::make_unique<ReferenceBackend>(); }

std::vector<Tensor> evaluate(const Graph& graph, const Operation& operation,
                             std::span<const std::optional<Tensor>> inputs, const Bindings& bindings, uint64_t run) {
  std::vector<Tensor> results;
  results.reserve(operation.outputs.size());
  for (const OperandId id : operation.outputs) {
    const auto& [type, shape] = graph[id].descriptor;
    results.emplace_back(type, weft::evaluate(shape, bindings));
  }
  if (std::ranges::any_of(results, &Tensor::size)) {
    rule_for(operation.call.op->name)({operation.call, bindings, inputs, results, run});
  }
  return results;
}

}  // namespace weft::reference
