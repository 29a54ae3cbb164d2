// The C functions of graphs.

#include <algorithm>
#include <array>
#include <memory>
#include <memory_resource>

#include "backends/profile.h"
#include "c/boundary.h"

using namespace weft;
using namespace weft::c;

namespace {

TensorArgument to_argument(const weftnn_named_tensor& named) {
  return {required_text(named.name, "a tensor's name"), named.tensor != nullptr ? named.tensor->tensor.get() : nullptr};
}

/// Throws unless the caller's list has one place for each.
template <typename T>
const std::vector<weftnn_port>& output_ports(const weftnn_graph* graph, T* places, size_t count) {
  const std::vector<weftnn_port>& ports = required(graph, "the graph").outputs;
  if (items(places, count, "the list of outputs").size() != ports.size()) {
    fail("there is room for {} outputs, but the model gives {}", count, ports.size());
  }
  return ports;
}

}  // namespace

weftnn_graph::weftnn_graph(std::shared_ptr<ContextGraph> compiled) : graph(std::move(compiled)) {
  const Signature& signature = graph->signature();
  const auto convert = [&](const Port& port) -> weftnn_port {
    const ExportedSizes& shape = shapes.emplace_back(port.descriptor.shape, signature.bounds);
    return {port.name.c_str(), {from_type(port.descriptor.type), shape.view()}};
  };
  for (const Port& port : signature.inputs) inputs.push_back(convert(port));
  for (const Port& port : signature.outputs) outputs.push_back(convert(port));
}

weftnn_status weftnn_context_load(weftnn_context* context, const char* path, weftnn_graph** graph) {
  return guarded([&] {
    weftnn_graph*& result = required(graph, "the place for the graph");
    result = new weftnn_graph(required(context, "the context").context->load(required_text(path, "the path")));
  });
}

weftnn_status weftnn_context_load_from_memory(weftnn_context* context, const void* data, size_t bytes,
                                              weftnn_graph** graph) {
  return guarded([&] {
    weftnn_graph*& result = required(graph, "the place for the graph");
    result = new weftnn_graph(required(context, "the context").context->load(bytes_of(data, bytes)));
  });
}

weftnn_status weftnn_context_dispatch(weftnn_context* context, const weftnn_graph* graph,
                                      const weftnn_named_tensor* inputs, size_t input_count,
                                      const weftnn_named_tensor* outputs, size_t output_count) {
  return guarded([&] {
    // Room on the stack for 512 tensors, which is more than a large decoder's past and present.
    alignas(TensorArgument) std::array<std::byte, 512 * sizeof(TensorArgument)> stack;
    std::pmr::monotonic_buffer_resource memory(stack.data(), stack.size());
    std::pmr::vector<TensorArgument> arguments(&memory);
    const std::array lists = {items(inputs, input_count, "the list of inputs"),
                              items(outputs, output_count, "the list of outputs")};
    arguments.reserve(input_count + output_count);
    for (const auto given : lists) {
      for (const weftnn_named_tensor& named : given) arguments.push_back(to_argument(named));
    }
    required(context, "the context")
        .context->dispatch(*required(graph, "the graph").graph, std::span(arguments).first(input_count),
                           std::span(arguments).last(output_count));
  });
}

weftnn_status weftnn_context_run(weftnn_context* context, const weftnn_graph* graph, const weftnn_named_tensor* inputs,
                                 size_t input_count, weftnn_named_tensor* outputs, size_t output_count) {
  return guarded([&] {
    const std::vector<weftnn_port>& ports = output_ports(graph, outputs, output_count);
    std::vector<TensorArgument> arguments;
    for (const weftnn_named_tensor& input : items(inputs, input_count, "the list of inputs"))
      arguments.push_back(to_argument(input));
    std::vector<std::unique_ptr<weftnn_tensor>> handles;
    for (auto& tensor : required(context, "the context").context->run(*graph->graph, arguments)) {
      handles.emplace_back(std::make_unique<weftnn_tensor>())->tensor = std::move(tensor);
    }
    for (size_t i = 0; i < ports.size(); ++i) outputs[i] = {ports[i].name, handles[i].release()};
  });
}

weftnn_status weftnn_context_profile(weftnn_context* context, const weftnn_graph* graph,
                                     const weftnn_named_tensor* inputs, size_t input_count,
                                     const weftnn_named_tensor* outputs, size_t output_count,
                                     weftnn_step_callback callback, void* user_data) {
  Profiler profiler;
  weftnn_status status = guarded([&] { required(callback, "the callback"); });
  if (status == WEFTNN_OK) status = weftnn_context_dispatch(context, graph, inputs, input_count, outputs, output_count);
  if (status != WEFTNN_OK) return status;
  return guarded([&] {
    for (const StepProfile& step : profiler.take_steps()) {
      std::vector<const char*> sources;
      for (const std::string& source : step.sources) sources.push_back(source.c_str());
      const weftnn_step exported = {step.kind.c_str(),  sources.data(), sources.size(), step.result.c_str(),
                                    step.multiply_adds, step.bytes,     step.start,     step.seconds};
      callback(user_data, &exported);
    }
  });
}

weftnn_ports weftnn_graph_inputs(const weftnn_graph* graph) {
  return graph != nullptr ? weftnn_ports{graph->inputs.data(), graph->inputs.size()} : weftnn_ports{};
}

weftnn_ports weftnn_graph_outputs(const weftnn_graph* graph) {
  return graph != nullptr ? weftnn_ports{graph->outputs.data(), graph->outputs.size()} : weftnn_ports{};
}

weftnn_status weftnn_graph_compute_shapes(const weftnn_graph* graph, const weftnn_named_shape* inputs,
                                          size_t input_count, weftnn_named_shape* outputs, size_t output_count) {
  static_assert(WEFTNN_MAX_RANK == kMaxRank);
  return guarded([&] {
    const std::vector<weftnn_port>& ports = output_ports(graph, outputs, output_count);
    std::vector<NamedExtents> given;
    for (const weftnn_named_shape& input : items(inputs, input_count, "the list of inputs")) {
      const std::string name = required_text(input.name, "an input's name");
      if (input.rank > kMaxRank) fail("input {} has rank {}, but the most is {}", quote(name), input.rank, kMaxRank);
      given.push_back({name, {input.sizes, input.sizes + input.rank}});
    }
    const std::vector<NamedExtents> found = graph->graph->compute_shapes(given);
    for (size_t i = 0; i < found.size(); ++i) {
      outputs[i] = {ports[i].name, found[i].extents.size(), {}};
      std::ranges::copy(found[i].extents, outputs[i].sizes);
    }
  });
}

void weftnn_graph_destroy(weftnn_graph* graph) {
  if (graph != nullptr) graph->graph->destroy();
}

void weftnn_graph_release(weftnn_graph* graph) { delete graph; }
