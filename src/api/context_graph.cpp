#include "api/context_graph.h"

#include <utility>

#include "api/context.h"
#include "api/dispatcher.h"

namespace weft {

ContextGraph::ContextGraph(std::shared_ptr<const Context> context, Model model)
    : context_(std::move(context)),
      signature_(model.signature()),
      dispatcher_(std::make_shared<Dispatcher>(std::move(model))) {}

std::shared_ptr<const Dispatcher> ContextGraph::use() const {
  std::shared_ptr<const Dispatcher> dispatcher = dispatcher_.use();
  if (!dispatcher) fail(ErrorCode::kInvalidState, "the {} is destroyed", context_->destroyed() ? "context" : "graph");
  return dispatcher;
}

std::vector<NamedExtents> ContextGraph::compute_shapes(std::span<const NamedExtents> inputs) const {
  static_cast<void>(use());
  std::vector<const NamedExtents*> matched;
  match_ports(signature_.inputs, "input", inputs, matched);
  std::vector<Extents> input_extents;
  for (size_t i = 0; i < matched.size(); ++i) {
    try {
      check_dimensions(signature_.inputs[i].descriptor.type, matched[i]->extents, true);
    } catch (const Error& error) {
      throw error.within("input " + quote(matched[i]->name));
    }
    input_extents.push_back(matched[i]->extents);
  }
  const Bindings bindings = signature_.bind(input_extents);
  std::vector<NamedExtents> outputs;
  for (const Port& port : signature_.outputs) {
    if (signature_.is_late(port.descriptor.shape)) {
      fail(ErrorCode::kNotSupported, "the shape of output {} is known only in mid-run; run the graph to learn it",
           quote(port.name));
    }
    outputs.push_back({port.name, evaluate(port.descriptor.shape, bindings)});
  }
  return outputs;
}

std::vector<Tensor> ContextGraph::run(std::span<const NamedTensor> inputs) const {
  const AllocatorScope scope(context_->allocator());
  return use()->model().run(inputs);
}

}  // namespace weft
