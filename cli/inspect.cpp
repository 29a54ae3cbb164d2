#include <algorithm>
#include <functional>

#include "commands.h"
#include "compiler/lower.h"
#include "console.h"
#include "core/arithmetic.h"
#include "graph/control.h"
#include "json.h"
#include "primitives/describe.h"

namespace weft::cli {
namespace {

void count_operators(const std::vector<Operation>& operations, Inspection& inspection) {
  for (const Operation& operation : operations) {
    ++inspection.operators[std::string(operation.call.op->name)];
    if (!operation.control) continue;
    for (const Block& block : operation.control->blocks) count_operators(block.operations, inspection);
  }
}

void count_contents(const Graph& graph, Inspection& inspection) {
  count_operators(graph.operations, inspection);
  for (const OperandInfo& operand : graph.operands) {
    if (!operand.constant) continue;
    inspection.parameters += operand.constant->size();
    inspection.weight_bytes += operand.constant->byte_size();
  }
}

int64_t peak_activation_bytes(const Graph& graph, const Bindings& sizes) {
  // Backwards, a value comes to life at its last reader and dies where it is made.
  std::vector<bool> is_weight(graph.operands.size()), is_live(graph.operands.size());
  for (size_t i = 0; i < is_weight.size(); ++i) is_weight[i] = graph.operands[i].constant.has_value();
  for (const Operation& operation : graph.operations) {
    const auto is_fixed = [&](std::optional<OperandId> id) { return !id || is_weight[static_cast<size_t>(*id)]; };
    for (const OperandId id : operation.outputs)
      is_weight[static_cast<size_t>(id)] = std::ranges::all_of(operation.inputs, is_fixed);
  }
  int64_t bytes = 0;
  const auto mark = [&](OperandId id, bool live) {
    const auto index = static_cast<size_t>(id);
    if (is_weight[index] || is_live[index] == live) return;
    is_live[index] = live;
    const auto& [type, shape] = graph[id].descriptor;
    bytes = checked_add(bytes, (live ? 1 : -1) * byte_size(type, evaluate(shape, sizes)));
  };
  for (const OperandId id : graph.outputs) mark(id, true);
  int64_t peak = bytes;
  for (auto operation = graph.operations.rbegin(); operation != graph.operations.rend(); ++operation) {
    for (const std::optional<OperandId>& id : operation->inputs) {
      if (id) mark(*id, true);
    }
    peak = std::max(peak, bytes);
    for (const OperandId id : operation->outputs) mark(id, false);
  }
  return peak;
}

Inspection::Cost count_cost(const Graph& graph, const Bindings& sizes) {
  if (graph.has_control()) fail("they depend on the values of the inputs");
  std::vector<Extents> input_extents;
  for (const Port& port : graph.signature.inputs) input_extents.push_back(evaluate(port.descriptor.shape, sizes));
  static_cast<void>(graph.signature.bind(input_extents));

  Inspection::Cost cost = {.activation_bytes = peak_activation_bytes(graph, sizes)};
  for (const prim::Value& node : prim::in_order(lower(graph))) {
    if (!node->is_fixed()) cost.multiply_adds = checked_add(cost.multiply_adds, multiply_adds(*node).evaluate(sizes));
  }
  return cost;
}

Inspection inspect(const Options& options) {
  std::vector<std::string> missing;
  const Graph graph = load_model(options.model, {.allow_missing_weights = true, .missing_weights = &missing});
  Inspection inspection = {
      .inputs = graph.signature.inputs, .outputs = graph.signature.outputs, .missing_weights = missing};
  count_contents(graph, inspection);
  inspection.sizes = choose_sizes(graph.signature, {}, options.inputs.dims);
  try {
    inspection.cost = count_cost(graph, inspection.sizes);
  } catch (const Error& error) {
    inspection.why_no_cost = error.what();
  }
  return inspection;
}

void print_inspection(const Inspection& inspection) {
  for (const Port& port : inspection.inputs) print_line("input       {} {}", quote(port.name), describe_type(port));
  for (const Port& port : inspection.outputs) print_line("output      {} {}", quote(port.name), describe_type(port));

  std::vector<std::pair<std::string, int64_t>> operators(inspection.operators.begin(), inspection.operators.end());
  std::ranges::stable_sort(operators, std::greater(), &std::pair<std::string, int64_t>::second);
  int64_t total = 0;
  for (const auto& entry : operators) total += entry.second;
  print_line("operators   {}", total);
  for (const auto& [name, count] : operators) print_line("{:>10}  {}", count, name);

  print_line("parameters  {} in {}", inspection.parameters,
             quantity(static_cast<double>(inspection.weight_bytes), "B"));
  if (!inspection.missing_weights.empty())
    print_line("absent      the file that holds {} of the weights", inspection.missing_weights.size());
  if (!inspection.sizes.empty()) print_line("sizes       {}", describe_sizes(inspection.sizes));
  if (!inspection.cost) return print_line("arithmetic and activations are unknown: {}", inspection.why_no_cost);
  print_line("arithmetic  {} in products and convolutions",
             quantity(2 * static_cast<double>(inspection.cost->multiply_adds), "FLOP"));
  print_line("activations {} at once, before fusion",
             quantity(static_cast<double>(inspection.cost->activation_bytes), "B"));
}

}  // namespace

void inspect_command(const Options& options) {
  const Inspection inspection = with_progress("loading", [&] { return inspect(options); });
  if (options.json) return print_line("{}", to_json(inspection));
  print_inspection(inspection);
}

}  // namespace weft::cli
