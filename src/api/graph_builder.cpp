#include "api/graph_builder.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "api/log.h"
#include "core/error.h"

namespace weft {
namespace {

std::atomic<uint64_t> builders_made;

/// In WebNN, a graph takes only the inputs that its outputs depend on. One that alone gives a named size its value
/// stays, since options may hold that size.
void drop_unused_inputs(Graph& graph) {
  std::set<std::optional<OperandId>> read;
  for (const Operation& operation : graph.operations) read.insert(operation.inputs.begin(), operation.inputs.end());
  Shape known;
  for (const OperandId id : graph.inputs) {
    if (read.contains(id)) known = concatenated(std::move(known), graph[id].descriptor.shape);
  }
  const auto is_known = [&](const Dim& size) { return size.constant() || std::ranges::count(known, size) > 0; };
  for (auto i = std::ssize(graph.inputs) - 1; i >= 0; --i) {
    const Port& port = graph.signature.inputs[i];
    if (read.contains(graph.inputs[i]) || !std::ranges::all_of(port.descriptor.shape, is_known)) continue;
    log(LogLevel::kWarning, "no output depends on input {}, so the graph doesn't take it", quote(port.name));
    graph.inputs.erase(graph.inputs.begin() + i);
    graph.signature.inputs.erase(graph.signature.inputs.begin() + i);
  }
}

}  // namespace

GraphBuilder::GraphBuilder(std::shared_ptr<Context> context)
    : context_(std::move(context)), serial_(++builders_made), builder_(Strictness::kStrict) {
  check_usable();
}

Operand GraphBuilder::input(const std::string& name, DataType type, std::span<const Dimension> shape) {
  check_usable();
  Descriptor descriptor{type, {}};
  Bindings bounds;
  for (const Dimension& dimension : shape) {
    if (dimension.name.empty()) {
      if (dimension.max_size != 0) fail("input {} bounds a size that has no name", quote(name));
      descriptor.shape.emplace_back(dimension.size);
      continue;
    }
    const std::string size_name = dimension.name == "?" ? text("{}[{}]", name, descriptor.rank()) : dimension.name;
    descriptor.shape.push_back(Dim::named(size_name));
    if (dimension.max_size != 0) bounds.emplace_back(size_name, dimension.max_size);
  }
  return wrap(builder_.input(name, std::move(descriptor), bounds));
}

Operand GraphBuilder::constant(DataType type, Extents extents, std::span<const std::byte> data) {
  check_usable();
  const AllocatorScope scope(allocator());
  return wrap(builder_.constant(copy_tensor(type, std::move(extents), data)));
}

Operand GraphBuilder::constant(DataType type, Number value) {
  check_usable();
  const AllocatorScope scope(allocator());
  return wrap(builder_.constant(Tensor::scalar(type, value)));
}

Operand GraphBuilder::constant(const std::shared_ptr<ContextTensor>& tensor) {
  if (!context_) fail("a builder without a context takes no tensors; give it the constant's data");
  const std::shared_ptr<const Tensor> contents = tensor->use(context_.get());
  if (!tensor->constant()) fail("the tensor was not created as a constant tensor");
  check_usable();
  return wrap(constant_tensors_.emplace_back(builder_.constant(*contents), tensor).first);
}

std::vector<Operand> GraphBuilder::call(std::string_view name, std::span<const Operand* const> operands,
                                        const Options& options, const std::string& label) {
  check_usable();
  Operands ids;
  for (const Operand* operand : operands) {
    if (const Operator* op = find_operator(name); op != nullptr && operand != nullptr && operand->builder != serial_) {
      const bool is_named = ids.size() < op->operands.size() && op->operands[0].passing != Passing::kSequence;
      fail("{}: {} is from another builder", Call{op, label, {}}.place(),
           is_named ? std::string(op->operands[ids.size()].name) : text("operand {}", ids.size()));
    }
    ids.push_back(operand != nullptr ? std::optional(operand->id) : std::nullopt);
  }
  std::vector<Operand> results;
  for (const OperandId id : builder_.call(name, std::move(ids), options, label)) results.push_back(wrap(id));
  return results;
}

Dim GraphBuilder::named_size(const std::string& spelling) {
  check_usable();
  const auto found = named_sizes_.find(spelling);
  if (found == named_sizes_.end()) fail("no operand of this builder has a size named {}", quote(spelling));
  return found->second;
}

Dim GraphBuilder::size_product(std::span<const Dim> sizes) {
  check_usable();
  Dim product = element_count(sizes);
  remember(product);
  return product;
}

Graph GraphBuilder::snapshot(const NamedOperands& outputs) const {
  check_usable();
  std::vector<std::pair<std::string, OperandId>> ids;
  for (const auto& [name, operand] : outputs) {
    if (operand == nullptr) fail("output {} is null", quote(name));
    if (operand->builder != serial_) fail("output {} is from another builder", quote(name));
    ids.emplace_back(name, operand->id);
  }
  Graph graph = Builder(builder_).build(ids);
  for (const auto& [id, tensor] : constant_tensors_) {
    if (graph[id].constant && tensor->destroyed()) fail("a constant tensor that the graph needs is destroyed");
  }
  drop_unused_inputs(graph);
  return graph;
}

Graph GraphBuilder::finish(const NamedOperands& outputs) {
  Graph graph = snapshot(outputs);
  built_ = true;
  builder_ = {};
  constant_tensors_.clear();
  return graph;
}

std::shared_ptr<ContextGraph> GraphBuilder::build(const NamedOperands& outputs, Context* context) {
  if (context == nullptr) context = context_.get();
  if (context == nullptr) fail(ErrorCode::kInvalidState, "the builder has no context, so build must be given one");
  if (context_ && context != context_.get()) fail("the builder is from another context");
  context->check_usable();
  return context->compile(finish(outputs));
}

void GraphBuilder::check_usable() const {
  if (built_) fail(ErrorCode::kInvalidState, "the builder has already built its graph");
  if (context_) context_->check_usable();
}

const Allocator& GraphBuilder::allocator() const {
  static const Allocator none;
  return context_ ? context_->allocator() : none;
}

void GraphBuilder::remember(const Dim& size) {
  if (!size.constant()) named_sizes_.emplace(to_string(size), size);
}

Operand GraphBuilder::wrap(OperandId id) {
  const Descriptor& descriptor = builder_.graph()[id].descriptor;
  for (const Dim& size : descriptor.shape) remember(size);
  return {serial_, id, descriptor};
}

}  // namespace weft
