// GRU and LSTM. A layer runs its cell's step over a sequence, in one direction or both.
#include <functional>
#include <limits>
#include <optional>

#include "ops/table.h"

namespace weft {
namespace {

using prim::Opcode;
using prim::Value;
using prim::Values;

// The option "layout" has a letter for each gate, and so says both how many there are and where each lies.

int64_t gate_count(const Call& call) { return std::ssize(call.choice("layout")); }

bool is_lstm(const Call& call) { return gate_count(call) == 4; }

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
  const size_t activations = is_lstm(check) ? 3 : 2;
  if (check.choices("activations").size() != activations) {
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

/// x * weight + bias, with `weight` as WebNN lays it out. `bias` may be null.
Value affine(const Value& x, const Value& weight, const Value& bias = nullptr) {
  const Value product = matmul(x, transpose(weight, {1, 0}));
  return bias ? product + bias : product;
}

/// A cell, or one direction of a layer. Its state is the hidden state, followed for an LSTM by the cell state.
class Cell {
 public:
  /// `direction` selects from the first axis of a layer's operands.
  explicit Cell(const Lowering& call, std::optional<int64_t> direction = std::nullopt)
      : call_(call), direction_(direction), hidden_size_(call.integer("hiddenSize")) {}

  /// The input's share of each gate, which needs no state and so is one product for the whole sequence.
  [[nodiscard]] Value project(const Value& input) const {
    Value bias = operand("bias");
    if (const Value other = operand("recurrentBias"); other && !resets_bias()) bias = bias ? bias + other : other;
    return affine(widen(input), operand("weight"), bias);
  }

  [[nodiscard]] Value first_state(std::string_view hidden, std::string_view cell) const {
    const auto or_zeros = [&](std::string_view name) {
      const Value given = operand(name);
      return given ? given
                   : expand(prim::literal(DataType::kFloat32, 0), {call_.input()->shape().end()[-2], hidden_size_});
    };
    return is_lstm(call_) ? prim::concat({or_zeros(hidden), or_zeros(cell)}, 1) : or_zeros(hidden);
  }

  /// What `step` reads besides the state and the projected input.
  [[nodiscard]] Values weights() const {
    if (is_lstm(call_)) return {operand("recurrentWeight"), operand("peepholeWeight")};
    return {operand("recurrentWeight"), resets_bias() ? operand("recurrentBias") : nullptr};
  }

  [[nodiscard]] Value step(const Value& state, const Value& projected, const Values& weights) const {
    return is_lstm(call_) ? lstm_step(state, projected, weights[0], weights[1])
                          : gru_step(state, projected, weights[0], weights[1]);
  }

  /// One of the runs of hiddenSize elements along the last axis.
  [[nodiscard]] Value part(const Value& x, size_t index) const {
    return slice_axis(x, x->rank() - 1, static_cast<int64_t>(index) * hidden_size_, hidden_size_);
  }

 private:
  /// Null if it was left out.
  [[nodiscard]] Value operand(std::string_view name) const {
    const Value& x = call_.operand(name);
    if (!x) return nullptr;
    if (!direction_) return widen(x);
    return widen(reshape(slice_axis(x, 0, *direction_, 1), {x->shape().begin() + 1, x->shape().end()}));
  }

  /// Whether the reset gate scales the recurrent bias, which then can't join the other.
  [[nodiscard]] bool resets_bias() const { return !is_lstm(call_) && call_.flag("resetAfter"); }

  [[nodiscard]] Value gate(const Value& gates, char letter) const {
    return part(gates, call_.choice("layout").find(letter));
  }

  [[nodiscard]] Value activate(size_t index, const Value& x) const {
    const std::string& name = call_.choices("activations")[index];
    if (name == "relu") return maximum(x, 0.0);
    return prim::map(name == "sigmoid" ? Opcode::kSigmoid : Opcode::kTanh, {x});
  }

  [[nodiscard]] Value gru_step(const Value& hidden, const Value& projected, const Value& weight,
                               const Value& bias) const {
    // The new gate comes last in both layouts. If the reset is applied before its product, that one has to wait.
    const bool reset_after = call_.flag("resetAfter");
    const Value recurrent = affine(hidden, reset_after ? weight : slice_axis(weight, 0, 0, 2 * hidden_size_), bias);
    const Value update = activate(0, gate(projected, 'z') + gate(recurrent, 'z'));
    const Value reset = activate(0, gate(projected, 'r') + gate(recurrent, 'r'));
    const Value recalled = reset_after ? reset * gate(recurrent, 'n')
                                       : affine(reset * hidden, slice_axis(weight, 0, 2 * hidden_size_, hidden_size_));
    return update * hidden + (1.0 - update) * activate(1, gate(projected, 'n') + recalled);
  }

  [[nodiscard]] Value lstm_step(const Value& state, const Value& projected, const Value& weight,
                                const Value& peepholes) const {
    const Value cell = part(state, 1);
    const Value gates = affine(part(state, 0), weight, projected);
    // WebNN's output gate, unlike ONNX's, looks at the cell state from before the step.
    const auto opening = [&](char letter) {
      const Value sum = gate(gates, letter);
      return activate(0, peepholes ? sum + cell * part(peepholes, std::string_view("iof").find(letter)) : sum);
    };
    const Value next_cell = opening('f') * cell + opening('i') * activate(1, gate(gates, 'g'));
    return prim::concat({opening('o') * activate(2, next_cell), next_cell}, 1);
  }

  const Lowering& call_;
  std::optional<int64_t> direction_;
  int64_t hidden_size_;
};

Values lower_cell(const Lowering& call) {
  const Cell cell(call);
  const Value state =
      cell.step(cell.first_state("hiddenState", "cellState"), cell.project(call.input()), cell.weights());
  Values results;
  for (size_t i = 0; i < call.results().size(); ++i) results.push_back(cast(cell.part(state, i), call.result().type));
  return results;
}

Values lower_layer(const Lowering& call) {
  const Dim& steps = call.input()->shape()[0];
  std::vector<Values> parts(call.results().size());  // of each result, by direction
  for (int64_t direction = 0; direction < direction_count(call); ++direction) {
    const Cell cell(call, direction);
    const bool backward = direction == 1 || call.choice("direction") == "backward";
    const auto in_order = [&](const Value& sequence) { return backward ? reversed(sequence, 0) : sequence; };
    const Value states =
        recur(cell.first_state("initialHiddenState", "initialCellState"), in_order(cell.project(call.input())),
              cell.weights(), std::bind_front(&Cell::step, &cell));
    const Value last = slice_axis(states, 0, steps - 1, 1);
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
}

}  // namespace weft
