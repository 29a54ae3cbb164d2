#include "api/dispatcher.h"

#include <algorithm>
#include <list>
#include <utility>

#include "api/log.h"

namespace weft {
namespace {

/// A tensor that is in use, and that destroy() therefore can't free.
struct Held {
  std::shared_ptr<const Tensor> tensor;
  const Port* port;
  bool is_output;

  [[nodiscard]] uintptr_t begin() const { return reinterpret_cast<uintptr_t>(tensor->data()); }
  [[nodiscard]] uintptr_t end() const { return begin() + tensor->byte_size(); }
  [[nodiscard]] const Extents& extents() const { return tensor->extents(); }
  [[nodiscard]] std::string name() const { return text("{} {}", is_output ? "output" : "input", quote(port->name)); }
  void check_shape(const Extents& given) const {
    if (extents() != given) fail("{} has the shape {}, but the model gives {}", name(), extents(), given);
  }
};

/// Input shapes that the model accepts, and what follows from them.
struct Sizes {
  std::vector<Extents> inputs;
  Bindings bindings;
  std::vector<Extents> outputs;  ///< None for a model that runs in stages.
};

/// No tensor may be given twice, and no output may share memory with another tensor. Reorders `held`.
void check_distinct(std::span<Held> held) {
  std::ranges::sort(held, {}, [](const Held& item) { return std::pair(item.begin(), item.tensor.get()); });
  for (auto first = held.begin(); first != held.end(); ++first) {
    for (auto next = first + 1; next != held.end(); ++next) {
      if (next->tensor == first->tensor) fail("{} and {} are the same tensor", first->name(), next->name());
      if (next->begin() >= first->end()) break;
      if ((first->is_output || next->is_output) && next->begin() < next->end()) {
        fail("the memory of {} overlaps that of {}", first->name(), next->name());
      }
    }
  }
}

}  // namespace

/// All that a dispatch changes.
class Dispatcher::Scratch {
 public:
  void run(const Model& model, const Context& context, std::span<const TensorArgument> inputs,
           std::span<const TensorArgument> outputs) {
    const std::unique_ptr<Scratch, decltype([](Scratch* self) { self->held_.clear(); })> let_go(this);
    const Signature& signature = model.signature();
    hold(context, signature.inputs, inputs, false);
    hold(context, signature.outputs, outputs, true);

    const Sizes& sizes = find_sizes(model);
    if (model.staged() != nullptr) return run_staged(*model.staged(), sizes.bindings, inputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) held_[inputs.size() + i].check_shape(sizes.outputs[i]);
    data_.clear();
    for (const Held& item : held_) data_.push_back(item.tensor->data());
    check_distinct(held_);
    model.executable().run(sizes.bindings, std::span(data_).first(inputs.size()),
                           std::span(data_).last(outputs.size()));
  }

 private:
  /// The outputs' shapes are known only afterwards. Unless all of the tensors fit, none is written.
  void run_staged(const StagedExecutable& executable, const Bindings& bindings, size_t input_count) {
    std::vector<Tensor> inputs;
    for (const Held& input : std::span(held_).first(input_count)) inputs.push_back(*input.tensor);
    const std::vector<Held> outputs(held_.begin() + std::ssize(inputs), held_.end());
    check_distinct(held_);
    const std::vector<Tensor> results = executable.run(bindings, inputs);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i].check_shape(results[i].extents());
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::copy_n(results[i].data(), results[i].byte_size(), outputs[i].tensor->data());
    }
  }

  void hold(const Context& context, const std::vector<Port>& ports, std::span<const TensorArgument> arguments,
            bool is_output) {
    const std::string_view role = is_output ? "output" : "input";
    match_ports(ports, role, arguments, matched_);
    for (size_t i = 0; i < ports.size(); ++i) {
      const auto& [name, tensor] = *matched_[i];
      if (tensor == nullptr) fail("{} {} is null", role, quote(name));
      held_.push_back({tensor->use(&context, role, name), &ports[i], is_output});
      if (tensor->constant()) fail("{} {} is a constant tensor, which only a builder takes", role, quote(name));
      check_type(ports[i], role, *held_.back().tensor);
    }
  }

  const Sizes& find_sizes(const Model& model) {
    constexpr size_t kKeptSizes = 16;
    const Signature& signature = model.signature();
    const std::span inputs = std::span(held_).first(signature.inputs.size());
    const auto found = std::ranges::find_if(
        recent_, [&](const Sizes& sizes) { return std::ranges::equal(inputs, sizes.inputs, {}, &Held::extents); });
    if (found != recent_.end()) {
      recent_.splice(recent_.begin(), recent_, found);
      return recent_.front();
    }
    Sizes sizes;
    for (const Held& input : inputs) sizes.inputs.push_back(input.extents());
    sizes.bindings = signature.bind(sizes.inputs);
    if (model.staged() == nullptr) {
      for (const Port& port : signature.outputs)
        sizes.outputs.push_back(evaluate(port.descriptor.shape, sizes.bindings));
    }
    log(LogLevel::kDebug, "dispatching at new sizes: inputs {}, outputs {}", sizes.inputs, sizes.outputs);
    if (recent_.size() == kKeptSizes) recent_.pop_back();
    return recent_.emplace_front(std::move(sizes));
  }

  std::vector<const TensorArgument*> matched_;
  std::vector<Held> held_;  // the inputs, then the outputs
  std::vector<std::byte*> data_;
  std::list<Sizes> recent_;  // the most recently used first
};

Dispatcher::Dispatcher(Model model) : model_(std::move(model)) {}

Dispatcher::~Dispatcher() = default;

void Dispatcher::dispatch(const Context& context, std::span<const TensorArgument> inputs,
                          std::span<const TensorArgument> outputs) const {
  scratch_.lease()->run(model_, context, inputs, outputs);
}

}  // namespace weft
