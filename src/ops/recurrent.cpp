// Recurrent layers. Each runs its cell's step over a sequence, in one direction or both.
//
// The extension recurrentLayer is ONNX's RNN, GRU or LSTM with all that WebNN's lack. It has activations for each
// direction, each with an alpha and a beta.
#include <functional>
#include <limits>
#include <optional>

#include "ops/recurrent_cell.h"
#include "ops/table.h"

namespace weft {
namespace {

using prim::Value;
using prim::Values;

int64_t direction_count(const Call& call) { return call.choice("direction") == "both" ? 2 : 1; }

/// Checks what layers and cells share. `directions` is the weights' first axis, which a cell lacks.
void check_weights(Check& check, const Shape& directions) {
  const int64_t hidden = check.integer("hiddenSize");
  const int64_t rows = gate_count(check) * hidden;
  check.require(hidden, Relation::kAtLeast, 1, "hiddenSize");
  // The specification leaves room for platforms that join the two biases.
  check.require(hidden, Relation::kAtMost, std::numeric_limits<int32_t>::max() / (2 * gate_count(check)), "hiddenSize");
  check.require_shape("weight", concatenated(directions, {rows, check.input().shape.back()}));
  check.require_shape("recurrentWeight", concatenated(directions, {rows, hidden}));
  check.require_shape("bias", concatenated(directions, {rows}));
  check.require_shape("recurrentBias", concatenated(directions, {rows}));
  if (is_lstm(check)) check.require_shape("peepholeWeight", concatenated(directions, {3 * hidden}));
  const int64_t activations = activation_count(check) * (is_general(check) ? direction_count(check) : 1);
  if (std::ssize(check.choices("activations")) != activations) {
    fail("activations is {}, but must have a length of {}", check.choices("activations"), activations);
  }
}

Descriptors infer_cell(Check& check) {
  check_weights(check, {});
  const Descriptor state = {check.input().type, {check.input().shape[0], check.integer("hiddenSize")}};
  check.require_shape("hiddenState", state.shape);
  if (!is_lstm(check)) return {state};
  check.require_shape("cellState", state.shape);
  return {state, state};
}

Descriptors infer_layer(Check& check) {
  const auto& [type, input] = check.input();
  check.require(check.size("steps"), Relation::kAtLeast, 1, "steps");
  check.require(check.size("steps"), Relation::kEquals, input[0], "for an input of shape {}, steps", input);
  check_weights(check, {direction_count(check)});
  const Shape state = {direction_count(check), input[1], check.integer("hiddenSize")};
  check.require_shape("initialHiddenState", state);
  if (is_lstm(check)) check.require_shape("initialCellState", state);
  Descriptors results(is_lstm(check) ? 2 : 1, {type, state});
  if (check.flag("returnSequence")) results.push_back({type, concatenated({input[0]}, state)});
  return results;
}

Descriptors infer_general_layer(Check& check) {
  for (const std::string_view name : {"peepholeWeight", "initialCellState"}) {
    if (!is_lstm(check) && check.has_operand(name)) fail("{} is given, but only an LSTM takes it", name);
  }
  for (const std::string_view name : {"alphas", "betas"}) {
    if (check.reals(name).size() != check.choices("activations").size()) {
      fail("{} is {}, but must have an item for each of the activations {}", name, check.reals(name),
           check.choices("activations"));
    }
  }
  if (check.has_option("clip") && check.real("clip") < 0)
    fail("clip is {}, but must be at least 0", check.real("clip"));
  check.require_shape("lengths", {check.input().shape[1]});
  return infer_layer(check);
}

Values lower_cell(const Lowering& call) {
  const Cell cell(call);
  const Value state =
      cell.step(cell.first_state("hiddenState", "cellState"), cell.project(call.input()), cell.weights());
  Values results;
  for (size_t i = 0; i < call.results().size(); ++i) results.push_back(cast(cell.part(state, i), call.result().type));
  return results;
}

/// The state after each step. `live` is null, or [steps, batch, 1] with 0 where an item sits a step out.
Value run(const Cell& cell, const Value& projected, const Value& live) {
  const Value first = cell.first_state("initialHiddenState", "initialCellState");
  if (!live) return recur(first, projected, cell.weights(), std::bind_front(&Cell::step, &cell));
  const Dim& width = projected->shape()[2];
  return recur(first, prim::concat({projected, cast(live, DataType::kFloat32)}, 2), cell.weights(),
               [&](const Value& state, const Value& item, const Values& weights) {
                 const Value is_live = map(prim::Opcode::kNotEqual, slice_axis(item, 1, width, 1), 0.0);
                 return where(is_live, cell.step(state, slice_axis(item, 1, 0, width), weights), state);
               });
}

/// Whether each step lies within the length of each item's own sequence, or null if all have the same.
Value live_steps(const Lowering& call) {
  if (!is_general(call) || !call.operand("lengths")) return nullptr;
  const Shape& input = call.input()->shape();
  return map(prim::Opcode::kLess, reshape(prim::iota(input[0]), {input[0], 1, 1}),
             reshape(cast(call.operand("lengths"), DataType::kInt64), {input[1], 1}));
}

Values lower_layer(const Lowering& call) {
  const Dim& steps = call.input()->shape()[0];
  const Value live = live_steps(call);
  std::vector<Values> parts(call.results().size());  // of each result, by direction
  for (int64_t direction = 0; direction < direction_count(call); ++direction) {
    const Cell cell(call, direction);
    const bool backward = direction == 1 || call.choice("direction") == "backward";
    const auto in_order = [&](const Value& sequence) { return backward ? reversed(sequence, 0) : sequence; };
    Value states = run(cell, in_order(cell.project(call.input())), live ? in_order(live) : nullptr);
    Value last = slice_axis(states, 0, steps - 1, 1);
    if (live) {
      // Steps past an item's end give zeros, and so does the last state of one that has no steps.
      states = where(in_order(live), states, 0.0);
      last = where(slice_axis(live, 0, 0, 1), last, 0.0);
    }
    parts[0].push_back(cell.part(last, 0));
    if (is_lstm(call)) parts[1].push_back(cell.part(last, 1));
    if (call.flag("returnSequence")) {
      const Shape& state = call.result().shape;
      parts.back().push_back(reshape(in_order(cell.part(states, 0)), {steps, 1, state[1], state[2]}));
    }
  }
  Values results;
  for (const Values& directions : parts) {
    results.push_back(cast(concat(directions, directions[0]->rank() - 3), call.result().type));
  }
  return results;
}

OptionSpec activations(std::vector<std::string> fallback) {
  return {"activations", OptionKind::kChoices, std::move(fallback), {"relu", "sigmoid", "tanh"}};
}

OperandSpec required(std::string_view name, int rank) { return {name, kFloatTypes, {rank, rank}, "input"}; }

OperandSpec optional(std::string_view name, int rank) { return optional_operand(name, {rank, rank}, "input"); }

}  // namespace

void add_recurrent(Table& table) {
  using enum OptionKind;
  const OperandSpec sequence = {"input", kFloatTypes, {3, 3}};
  const OperandSpec batch = {"input", kFloatTypes, {2, 2}};
  const OptionSpec steps = positional("steps", kSize);
  const OptionSpec hidden_size = positional("hiddenSize", kUnsigned);
  const OptionSpec return_sequence = option("returnSequence", kBool, false);
  const OptionSpec direction = choice("direction", {"forward", "backward", "both"});

  const OptionSpec reset_after = option("resetAfter", kBool, true);
  const OptionSpec gru_layout = choice("layout", {"zrn", "rzn"});
  const OptionSpec gru_activations = activations({"sigmoid", "tanh"});
  table
      .add("gru",
           {sequence, required("weight", 3), required("recurrentWeight", 3), optional("bias", 2),
            optional("recurrentBias", 2), optional("initialHiddenState", 3)},
           {steps, hidden_size, reset_after, return_sequence, direction, gru_layout, gru_activations}, infer_layer,
           lower_layer)
      .sequence_result = true;
  table.add("gruCell",
            {batch, required("weight", 2), required("recurrentWeight", 2), required("hiddenState", 2),
             optional("bias", 1), optional("recurrentBias", 1)},
            {hidden_size, reset_after, gru_layout, gru_activations}, infer_cell, lower_cell);

  const OptionSpec lstm_layout = choice("layout", {"iofg", "ifgo"});
  const OptionSpec lstm_activations = activations({"sigmoid", "tanh", "tanh"});
  table
      .add("lstm",
           {sequence, required("weight", 3), required("recurrentWeight", 3), optional("bias", 2),
            optional("recurrentBias", 2), optional("peepholeWeight", 2), optional("initialHiddenState", 3),
            optional("initialCellState", 3)},
           {steps, hidden_size, return_sequence, direction, lstm_layout, lstm_activations}, infer_layer, lower_layer)
      .sequence_result = true;
  table
      .add("lstmCell",
           {batch, required("weight", 2), required("recurrentWeight", 2), required("hiddenState", 2),
            required("cellState", 2), optional("bias", 1), optional("recurrentBias", 1), optional("peepholeWeight", 1)},
           {hidden_size, lstm_layout, lstm_activations}, infer_cell, lower_cell)
      .sequence_result = true;

  OptionSpec any_activations = positional("activations", kChoices);
  any_activations.choices = {"elu",     "hardSigmoid", "leakyRelu", "linear", "relu",           "scaledTanh",
                             "sigmoid", "softplus",    "softsign",  "tanh",   "thresholdedRelu"};
  Operator& general = table.add("recurrentLayer",
                                {sequence,
                                 required("weight", 3),
                                 required("recurrentWeight", 3),
                                 optional("bias", 2),
                                 optional("recurrentBias", 2),
                                 optional("peepholeWeight", 2),
                                 optional("initialHiddenState", 3),
                                 optional("initialCellState", 3),
                                 {"lengths", {DataType::kInt32}, {1, 1}, {}, Passing::kOptional}},
                                {steps, hidden_size, any_activations, positional("alphas", kFloats),
                                 positional("betas", kFloats), choice("layout", {"h", "zrn", "iofg"}), return_sequence,
                                 direction, reset_after, option("coupleGates", kBool, false), option("clip", kDouble)},
                                infer_general_layer, lower_layer);
  general.sequence_result = general.extension = true;
}

}  // namespace weft
