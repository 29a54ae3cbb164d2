#include "api/staged_executable.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "core/error.h"
#include "graph/archive.h"

namespace weft {
namespace {

/// Joins the items along a new first axis.
Tensor stack(DataType type, const Extents& item_extents, const std::vector<Tensor>& items) {
  Tensor stacked(type, concatenated({std::ssize(items)}, item_extents));
  std::byte* next = stacked.data();
  for (const Tensor& item : items) next = std::copy_n(item.data(), item.byte_size(), next);
  return stacked;
}

}  // namespace

/// One run of a block. The sizes that it binds last as long as it does.
class StagedExecutable::Frame {
 public:
  Frame(const StagedExecutable& executable, Bindings& bindings, const Frame* outer = nullptr)
      : executable_(executable), bindings_(bindings), outer_(outer), outer_bindings_(bindings.size()) {}
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() { bindings_.resize(outer_bindings_); }

  std::vector<Tensor> run(const StagedBlock& block, std::vector<Tensor> arguments) {
    define(block.parameters, std::move(arguments));
    for (const Stage& stage : block.stages) {
      for (const Requirement& requirement : stage.requirements) requirement.check(bindings_);
      if (stage.segment) run(*stage.segment);
      for (const StagedControl& control : stage.controls) run(control);
      for (const OperandId id : stage.finished) values_.erase(id);
    }
    std::vector<Tensor> results;
    results.reserve(block.results.size());
    for (const OperandId id : block.results) results.push_back(value(id));
    return results;
  }

 private:
  void run(const Segment& segment) {
    // With only its own sizes, a segment keeps its plan while others change.
    Bindings own;
    own.reserve(segment.sizes.size());
    for (const std::string& name : segment.sizes) {
      const auto bound = find_size(name);
      ensure(bound != bindings_.end(), "a size is bound before the stage that uses it");
      own.push_back(*bound);
    }
    std::vector<const std::byte*> inputs(segment.inputs.size());
    std::ranges::transform(segment.inputs, inputs.begin(), [&](OperandId id) { return value(id).data(); });
    std::vector<std::byte*> outputs(segment.outputs.size());
    std::ranges::transform(segment.outputs, outputs.begin(), [&](OperandId id) {
      const auto& [type, shape] = operand(id).descriptor;
      return values_.try_emplace(id, type, evaluate(shape, own)).first->second.data();
    });
    executable_.segments_[segment.graph]->run(own, inputs, outputs);
  }

  void run(const StagedControl& staged) {
    const Operation& operation = staged.operation;
    const Control& control = *operation.control;
    switch (control.kind) {
      case Control::Kind::kReadSizes: return read_sizes(value(operation.inputs[0].value()), control.sizes);
      case Control::Kind::kLoop: return define(operation.outputs, loop(operation, staged.blocks[0]));
      case Control::Kind::kBranch: break;
    }
    const StagedBlock& chosen = staged.blocks[control.selector.evaluate(bindings_) != 0 ? 0 : 1];
    std::vector<Tensor> results = Frame(executable_, bindings_, this).run(chosen, {});
    define(operation.outputs, std::move(results));
  }

  void read_sizes(const Tensor& integers, const Shape& sizes) {
    for (int64_t i = 0; i < integers.size(); ++i) {
      bindings_.emplace_back(*sizes[i].name(), std::clamp(integers.at(i).as<int64_t>(), -kMaxReadSize, kMaxReadSize));
    }
  }

  std::vector<Tensor> loop(const Operation& operation, const StagedBlock& body) {
    std::vector<Tensor> carried;
    carried.reserve(operation.outputs.size());
    for (const std::optional<OperandId>& id : operation.inputs) carried.push_back(value(id.value()));
    const int64_t count = std::ssize(carried);
    std::vector<std::vector<Tensor>> stacks(body.results.size() - count);

    const int64_t limit = operation.control->selector.evaluate(bindings_);
    for (int64_t turn = 0; turn < limit; ++turn) {
      try {
        Frame frame(executable_, bindings_, this);
        carried.insert(carried.begin(), Tensor::scalar(DataType::kInt64, turn));
        carried = frame.run(body, std::move(carried));
        for (size_t i = 0; i < stacks.size(); ++i) push(stacks[i], std::move(carried[count + i]), count + i);
        carried.erase(carried.begin() + count, carried.end());
        if (operation.control->proceed.evaluate(bindings_) == 0) break;
      } catch (const Error& error) {
        throw error.within(text("{}, in turn {}", operation.call.place(), turn));
      }
    }
    for (const std::vector<Tensor>& items : stacks) {
      const auto& [type, shape] = operand(operation.outputs[carried.size()]).descriptor;
      carried.push_back(stack(type, items.empty() ? unmade_item(shape) : items[0].extents(), items));
    }
    return carried;
  }

  static void push(std::vector<Tensor>& items, Tensor item, size_t result) {
    if (!items.empty() && item.extents() != items[0].extents()) {
      fail("result {} has the shape {}, but must keep {} to be stacked", result, item.extents(), items[0].extents());
    }
    items.push_back(std::move(item));
  }

  /// The extents of the items in an empty stack. Sizes that only a turn could have told are 0.
  [[nodiscard]] Extents unmade_item(const Shape& stacked) const {
    Extents extents;
    for (const Dim& size : std::span(stacked).subspan(1)) {
      extents.push_back(is_unbound(size) ? 0 : std::max<int64_t>(size.evaluate(bindings_), 0));
    }
    return extents;
  }

  /// Also binds the sizes that are new in the operands' shapes.
  void define(const std::vector<OperandId>& ids, std::vector<Tensor> tensors) {
    for (size_t i = 0; i < ids.size(); ++i) {
      const Shape& shape = operand(ids[i]).descriptor.shape;
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        if (is_unbound(shape[axis])) bindings_.emplace_back(*shape[axis].name(), tensors[i].extents()[axis]);
      }
      values_.emplace(ids[i], std::move(tensors[i]));
    }
  }

  [[nodiscard]] const Tensor& value(OperandId id) const {
    for (const Frame* frame = this; frame != nullptr; frame = frame->outer_) {
      if (const auto found = frame->values_.find(id); found != frame->values_.end()) return found->second;
    }
    const std::optional<Tensor>& constant = operand(id).constant;
    ensure(constant.has_value(), "a value is computed before the stage that reads it");
    return constant.value();
  }

  [[nodiscard]] const OperandInfo& operand(OperandId id) const {
    return executable_.graph_.operands[static_cast<size_t>(id)];
  }
  [[nodiscard]] Bindings::iterator find_size(const std::string& name) const {
    return std::ranges::find(bindings_, name, &Bindings::value_type::first);
  }
  [[nodiscard]] bool is_unbound(const Dim& size) const {
    return size.name() != nullptr && find_size(*size.name()) == bindings_.end();
  }

  const StagedExecutable& executable_;
  Bindings& bindings_;
  const Frame* outer_;
  size_t outer_bindings_;
  std::unordered_map<OperandId, Tensor> values_;
};

StagedExecutable::StagedExecutable(const Graph& graph, const Backend& backend)
    : graph_(cut_into_stages(graph)), segments_(backend.compile_together(std::move(graph_.segments))) {}

StagedExecutable::StagedExecutable(ArchiveReader& saved, const Backend& backend)
    : graph_(saved.read<StagedGraph>()), segments_(saved.read_count()) {
  for (auto& segment : segments_) segment = backend.restore(saved);
}

void StagedExecutable::save(ArchiveWriter& to) const {
  to.write(graph_, segments_.size());
  for (const auto& segment : segments_) segment->save(to);
}

std::vector<Tensor> StagedExecutable::run(Bindings bindings, const std::vector<Tensor>& inputs) const {
  std::vector<Tensor> outputs = Frame(*this, bindings).run(graph_.main, inputs);
  for (Tensor& output : outputs) {
    if (output.memory().use_count() == 1) continue;  // otherwise it is an input, a constant or another output too
    Tensor copy(output.type(), output.extents());
    std::copy_n(output.data(), output.byte_size(), copy.data());
    output = std::move(copy);
  }
  return outputs;
}

}  // namespace weft
