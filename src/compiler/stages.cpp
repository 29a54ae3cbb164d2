#include "compiler/stages.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

namespace weft {
namespace {

/// The first stage that has each value and size. What a block doesn't make itself is there from the start.
struct Availability {
  std::map<OperandId, size_t> operands;
  std::map<std::string, size_t> sizes;

  [[nodiscard]] size_t of(const Uses& uses) const {
    return std::max(latest(operands, uses.operands), latest(sizes, uses.sizes));
  }

  template <typename Key>
  static size_t latest(const std::map<Key, size_t>& stages, const std::set<Key>& keys) {
    size_t stage = 0;
    for (const Key& key : keys) {
      if (const auto found = stages.find(key); found != stages.end()) stage = std::max(stage, found->second);
    }
    return stage;
  }
};

struct Placed {
  const Operation* operation;
  Uses uses;
  size_t stage;
};

/// Moves each plain operation to just before its first reader, so that whatever no control operation waits for stays
/// in one piece for the compiler to fuse. Returns the last stage that has any.
size_t postpone(std::vector<Placed>& placed) {
  size_t last = 0;
  for (const Placed& item : placed) {
    if (!item.operation->control) last = std::max(last, item.stage);
  }
  std::map<OperandId, size_t> first_read;
  const auto first_read_of = [&](OperandId id) -> size_t& { return first_read.try_emplace(id, last).first->second; };
  for (auto item = placed.rbegin(); item != placed.rend(); ++item) {
    if (!item->operation->control) {
      item->stage = last;
      for (const OperandId id : item->operation->outputs) item->stage = std::min(item->stage, first_read_of(id));
    }
    for (const OperandId id : item->uses.operands) first_read_of(id) = std::min(first_read_of(id), item->stage);
  }
  return last;
}

class Cutter {
 public:
  explicit Cutter(const Graph& graph) : graph_(graph) {
    for (const OperandInfo& operand : graph.operands) staged_.operands.push_back({operand.descriptor});
  }

  StagedGraph cut() && {
    const Block whole = {graph_.inputs, graph_.operations, graph_.outputs, graph_.late_requirements};
    staged_.main = cut(whole);
    return std::move(staged_);
  }

 private:
  /// What one stage's segment has to do.
  struct Work {
    std::vector<const Operation*> operations;
    std::set<OperandId> outputs;
  };

  StagedBlock cut(const Block& block) {
    Availability available;
    std::vector<Placed> placed = place_early(block, available);
    const size_t last_plain = postpone(placed);

    size_t count = 1;
    std::map<OperandId, size_t> last_read;
    for (const Placed& item : placed) {
      count = std::max(count, item.stage + (item.operation->control ? 2 : 1));
      for (const OperandId id : item.uses.operands) last_read[id] = std::max(last_read[id], item.stage);
    }
    for (const OperandId id : block.results) last_read[id] = count;

    std::vector<Stage> stages(count);
    std::vector<Work> work(count);
    std::set<OperandId> read_by_controls;
    for (const Placed& item : placed) {
      if (item.operation->control) read_by_controls.insert(item.uses.operands.begin(), item.uses.operands.end());
    }
    for (const auto& [operation, uses, stage] : placed) {
      for (const OperandId id : operation->outputs) {
        const size_t last = std::max(last_read[id], stage);
        if (!operation->control && last == stage && !read_by_controls.contains(id)) continue;
        if (!operation->control) work[stage].outputs.insert(id);
        if (last < count) stages[last].finished.push_back(id);
      }
      if (operation->control) {
        stages[stage].controls.push_back(cut(*operation, work[stage]));
      } else {
        work[stage].operations.push_back(operation);
      }
    }
    for (const OperandId id : block.results) provide(id, work[last_plain]);
    for (const Requirement& requirement : block.requirements) {
      Uses uses;
      uses.add(requirement);
      stages[available.of(uses)].requirements.push_back(requirement);
    }
    for (size_t i = 0; i < count; ++i) {
      if (!work[i].outputs.empty()) stages[i].segment = add_segment(work[i]);
    }
    return {block.parameters, block.results, std::move(stages)};
  }

  StagedControl cut(const Operation& operation, Work& work_before) {
    StagedControl control{operation, {}};
    for (const std::optional<OperandId>& id : operation.inputs) provide(id.value(), work_before);
    for (const Block& block : operation.control->blocks) control.blocks.push_back(cut(block));
    return control;
  }

  /// Each operation in the first stage that it could run in, but for those on constants alone.
  std::vector<Placed> place_early(const Block& block, Availability& available) {
    const auto is_fixed = [&](OperandId id) { return graph_[id].constant || recipes_.contains(id); };
    std::vector<Placed> placed;
    for (const Operation& operation : block.operations) {
      Uses uses;
      uses.add(graph_, operation);
      const bool is_pure = !operation.control && !operation.call.op->random;
      if (is_pure && uses.sizes.empty() && std::ranges::all_of(uses.operands, is_fixed)) {
        for (const OperandId id : operation.outputs) recipes_.emplace(id, &operation);
        continue;
      }
      const size_t stage = available.of(uses);
      for (const OperandId id : operation.outputs)
        available.operands.emplace(id, operation.control ? stage + 1 : stage);
      if (operation.control) {
        for (const Dim& size : operation.control->sizes) available.sizes.emplace(*size.name(), stage + 1);
      }
      placed.push_back({&operation, std::move(uses), stage});
    }
    return placed;
  }

  /// Makes sure that a value exists outside the segments, even if it is a constant or follows from constants.
  void provide(OperandId id, Work& work) {
    std::optional<Tensor>& constant = staged_.operands[static_cast<size_t>(id)].constant;
    if (graph_[id].constant && !constant) constant = graph_[id].constant->loaded();
    if (recipes_.contains(id)) work.outputs.insert(id);
  }

  /// The work's operations with the recipes that they need, each after those that it reads.
  [[nodiscard]] std::vector<const Operation*> with_recipes(const Work& work) const {
    std::vector<const Operation*> operations = work.operations;
    std::set<const Operation*> added;
    const auto want = [&](OperandId id) {
      const auto recipe = recipes_.find(id);
      if (recipe != recipes_.end() && added.insert(recipe->second).second) operations.push_back(recipe->second);
    };
    std::ranges::for_each(work.outputs, want);
    for (size_t i = 0; i < operations.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows
      for (const std::optional<OperandId>& id : operations[i]->inputs) {
        if (id) want(*id);
      }
    }
    std::ranges::sort(operations, {}, [](const Operation* operation) { return operation->outputs[0]; });
    return operations;
  }

  Segment add_segment(const Work& work) {
    Segment segment{staged_.segments.size(), {}, {work.outputs.begin(), work.outputs.end()}, {}};
    Graph& part = staged_.segments.emplace_back();
    std::map<OperandId, OperandId> renumbered;
    const auto add = [&](OperandId id) {
      part.operands.push_back(graph_[id]);
      return renumbered[id] = static_cast<OperandId>(part.operands.size() - 1);
    };
    const auto read = [&](OperandId id) {
      if (renumbered.contains(id)) return renumbered[id];
      if (graph_[id].constant) return add(id);
      segment.inputs.push_back(id);
      return part.inputs.emplace_back(add(id));
    };
    Uses uses;
    for (const Operation* original : with_recipes(work)) {
      uses.add(graph_, *original);
      Operation& operation = part.operations.emplace_back(*original);
      for (std::optional<OperandId>& id : operation.inputs) {
        if (id) id = read(*id);
      }
      for (OperandId& id : operation.outputs) id = add(id);
    }
    for (const OperandId id : segment.outputs) part.outputs.push_back(renumbered.at(id));
    segment.sizes.assign(uses.sizes.begin(), uses.sizes.end());
    return segment;
  }

  const Graph& graph_;
  StagedGraph staged_;
  /// How to make each value that follows from constants alone. Every segment that reads one repeats the recipe, so that
  /// the back end still sees a weight, and folds and packs it.
  std::map<OperandId, const Operation*> recipes_;
};

}  // namespace

StagedGraph cut_into_stages(const Graph& graph) { return Cutter(graph).cut(); }

}  // namespace weft
