// Operators that run subgraphs.
#include <algorithm>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/converters/sequences.h"
#include "formats/onnx/scope.h"

namespace weft::onnx {
namespace {

std::vector<OperandId> ids_of(const Values& values) {
  std::vector<OperandId> ids(values.size());
  std::ranges::transform(values, ids.begin(), [](const Value& value) { return as_tensor(value).id; });
  return ids;
}

/// The operands as values of which nothing is known but that they have the ONNX types of `like`.
Values values_like(const Node& n, const std::vector<OperandId>& ids, const Values& like) {
  Values values;
  for (const OperandId id : ids)
    values.push_back(typed({n.builder().graph()[id].descriptor, id}, type_of(like[values.size()])));
  return values;
}

Dim read_number(Node& n, const Value& x) { return n.read_sizes(n.reshape(x, {}))[0]; }

/// 0 or 1.
Dim read_truth(Node& n, const Value& x) {
  if (as_tensor(x).type != DataType::kUint8) fail("the condition is {}, but must be bool", x.type);
  return min(read_number(n, x), 1);
}

Values inputs_from(const Node& n, size_t first) {
  Values values;
  for (size_t i = first; i < n.input_count(); ++i) values.push_back(n.input(i));
  return values;
}

/// Removes the first `count` values and returns them.
Values take_front(Values& values, int64_t count) {
  Values front(values.begin(), values.begin() + count);
  values.erase(values.begin(), values.begin() + count);
  return front;
}

Values check_output_count(const Node& n, Values results) {
  if (std::ssize(results) < n.output_count()) {
    fail(ErrorCode::kInvalidFile, "it has {} outputs, but its subgraph gives {}", n.output_count(), results.size());
  }
  return results;
}

struct Branch {
  Block block;
  Values results;
  std::optional<Error> fault;  ///< Why it could never run at the sizes that the model declares.
};

Branch import_branch(Node& n, const GraphProto& graph) {
  Branch branch;
  try {
    branch.block = n.builder().block([&] { return ids_of(branch.results = n.scope().inline_graph(graph, {})); });
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
    branch.fault = error;
  }
  return branch;
}

Values convert_if(Node& n) {
  const auto then_graph = n.required<Subgraph>("then_branch");
  const auto else_graph = n.required<Subgraph>("else_branch");
  if (then_graph->outputs.size() != else_graph->outputs.size()) {
    fail(ErrorCode::kInvalidFile, "then_branch has {} outputs, but else_branch has {}", then_graph->outputs.size(),
         else_graph->outputs.size());
  }
  const Dim condition = read_truth(n, n.input(0));
  if (condition.constant()) return n.scope().inline_graph(condition != 0 ? *then_graph : *else_graph, {});

  Branch if_true = import_branch(n, *then_graph);
  Branch if_false = import_branch(n, *else_graph);
  const auto only = [&](bool truth, const std::string& reason) {
    n.require(condition, Relation::kEquals, truth ? 1 : 0, text("{}; the condition", reason));
    Branch& branch = truth ? if_true : if_false;
    n.builder().append(std::move(branch.block));
    return branch.results;
  };
  if (if_true.fault && if_false.fault) throw Error(*if_true.fault);
  if (if_true.fault) return only(false, text("then_branch can't run ({})", if_true.fault->what()));
  if (if_false.fault) return only(true, text("else_branch can't run ({})", if_false.fault->what()));
  // This is how PyTorch writes squeeze(axis): "if the size is 1". A value has one rank, so only one branch can serve.
  if (!std::ranges::equal(if_true.results, if_false.results, {}, &Value::rank, &Value::rank)) {
    const bool truth = n.scope().guesses().next();
    return only(truth, text("{}_branch is not supported, since its results have other ranks than {}_branch's",
                            truth ? "else" : "then", truth ? "then" : "else"));
  }
  return values_like(n, n.builder().branch(condition, std::move(if_true.block), std::move(if_false.block), n.label()),
                     if_true.results);
}

/// Takes the number of the turn and the carried values. Returns the results, and whether to go on.
using Body = std::function<std::pair<Values, Dim>(const Value& number, const Values& carried)>;

Values repeat(Node& n, const Dim& limit, const Values& initial, const Body& body) {
  Values results;
  const auto turn = [&](OperandId number, const std::vector<OperandId>& carried) -> Turn {
    auto [values, proceed] = body({n.builder().graph()[number].descriptor, number}, values_like(n, carried, initial));
    results = std::move(values);
    return {ids_of(results), proceed};
  };
  const std::vector<OperandId> outputs = n.builder().loop(limit, ids_of(initial), turn, n.label());
  return values_like(n, outputs, results);
}

Value scanned_item(Node& n, const Value& sequence, int axis, const Value& number) {
  if (sequence.shape[axis] != 0) return n.call("gather", {sequence, number}, {{"axis", axis}});
  // No turn will run, but the body still says what shapes the results have.
  return n.expand(n.scalar(sequence.type, 0), pick(sequence.shape, other_axes({axis}, sequence.rank())));
}

Values convert_loop(Node& n) {
  const auto graph = n.required<Subgraph>("body");
  if (graph->outputs.empty()) fail(ErrorCode::kInvalidFile, "its body gives no condition");
  Dim limit = n.optional_input(0) ? read_number(n, n.input(0)) : kMaxReadSize;
  if (n.optional_input(1)) limit = max(limit, 0) * read_truth(n, n.input(1));
  // What the turns append to a sequence is stacked, after the scan outputs, instead of being carried.
  Values initial;
  std::vector<ptrdiff_t> sequences;
  for (size_t i = 2; i < n.input_count(); ++i) {
    if (n.any_input(i).sequence) {
      sequences.push_back(static_cast<ptrdiff_t>(i - 2));
    } else {
      initial.push_back(n.input(i));
    }
  }
  Values outputs = repeat(n, limit, initial, [&](const Value& number, Values carried) {
    for (const ptrdiff_t i : sequences) carried.insert(carried.begin() + i, growing_sequence(i));
    // The body runs only while its condition holds. Like ONNX Runtime, heed that even where the node has none.
    const Value going = as_bool(n.scalar(DataType::kUint8, 1));
    Values results = n.scope().inline_graph(*graph, concatenated({number, going}, carried));
    const Dim proceed = read_truth(n, take_front(results, 1)[0]);
    if (!sequences.empty() && results.size() < carried.size()) fail("its body gives fewer values than it takes");
    for (const ptrdiff_t i : sequences) results.push_back(appended_item(results[i], i));
    for (auto i = sequences.rbegin(); i != sequences.rend(); ++i) results.erase(results.begin() + *i);
    return std::pair(results, proceed);
  });
  Values results = take_front(outputs, std::ssize(outputs) - std::ssize(sequences));
  for (size_t k = 0; k < sequences.size(); ++k) {
    results.insert(results.begin() + sequences[k], grown_sequence(n, n.any_input(sequences[k] + 2), outputs[k]));
  }
  return results;
}

/// An attribute with one item for each of `values`.
Extents items_for(Node& n, std::string_view attribute, const Values& values) {
  const Extents items = n.attribute<Extents>(attribute).value_or(Extents(values.size(), 0));
  if (items.size() != values.size()) fail("{} is {}, but must have {} items", attribute, items, values.size());
  return items;
}

Value reversed(Node& n, const Value& x, int axis) {
  return typed(n.call("reverse", {x}, {{"axes", Shape{axis}}}), type_of(x));
}

/// `inputs` are the states, then the sequences.
Values scan_once(Node& n, Values inputs, std::string_view directions) {
  const auto graph = n.required<Subgraph>("body");
  const auto count = n.required<int64_t>("num_scan_inputs");
  if (count < 1 || count > std::ssize(inputs))
    fail("num_scan_inputs is {}, but must be from 1 to {}", count, inputs.size());
  const Values states = take_front(inputs, std::ssize(inputs) - count);
  const Extents input_axes = items_for(n, "scan_input_axes", inputs);
  const Extents input_directions = items_for(n, directions, inputs);
  Axes axes;
  for (size_t i = 0; i < inputs.size(); ++i) {
    axes.push_back(normalize_axis(input_axes[i], inputs[i].rank()));
    if (input_directions[i] != 0) inputs[i] = reversed(n, inputs[i], axes[i]);
  }

  Values stacks = scan_along(n, states, inputs, axes,
                             [&](const Values& arguments) { return n.scope().inline_graph(*graph, arguments); });
  Values results = take_front(stacks, std::ssize(states));
  const Extents output_axes = items_for(n, "scan_output_axes", stacks);
  const Extents output_directions = items_for(n, "scan_output_directions", stacks);
  for (size_t i = 0; i < stacks.size(); ++i) {
    const Value x = output_directions[i] != 0 ? reversed(n, stacks[i], 0) : stacks[i];
    results.push_back(typed(with_axis_moved(n, x, 0, normalize_axis(output_axes[i], x.rank())), type_of(x)));
  }
  return results;
}

Values convert_scan(Node& n) {
  if (n.opset() >= 9) return scan_once(n, inputs_from(n, 0), "scan_input_directions");
  // Every input and output has a batch axis in front.
  if (n.optional_input(0)) fail(ErrorCode::kNotSupported, "sequence_lens is not supported");
  const Values inputs = inputs_from(n, 1);
  if (inputs.empty()) fail("it has nothing to scan");
  for (const Value& input : inputs) check_rank(input, {.min = 1}, "an input");
  return scan_along(n, {}, inputs, Axes(inputs.size(), 0),
                    [&](Values items) { return scan_once(n, std::move(items), "directions"); });
}

}  // namespace

Values scan_along(Node& n, const Values& states, const Values& sequences, const Axes& axes,
                  const std::function<Values(Values)>& body) {
  const Dim& length = sequences[0].shape[axes[0]];
  for (size_t i = 1; i < sequences.size(); ++i) {
    n.require(sequences[i].shape[axes[i]], Relation::kEquals, length, text("the length of sequence {}", i));
  }
  return repeat(n, length, states, [&](const Value& number, Values arguments) {
    for (size_t i = 0; i < sequences.size(); ++i) {
      arguments.push_back(typed(scanned_item(n, sequences[i], axes[i], number), type_of(sequences[i])));
    }
    return std::pair(body(std::move(arguments)), Dim(1));
  });
}

Converters control_converters() {
  const auto counted = [](Values (*convert)(Node&)) {
    return [convert](Node& n) { return check_output_count(n, convert(n)); };
  };
  return {{"If", counted(convert_if)}, {"Loop", counted(convert_loop)}, {"Scan", counted(convert_scan)}};
}

}  // namespace weft::onnx
