#include "ops/recurrent_cell.h"

#include <string>

namespace weft {
namespace {

using prim::Opcode;
using prim::Value;
using prim::Values;

/// x * weight + bias, with `weight` as WebNN lays it out. `bias` may be null.
Value affine(const Value& x, const Value& weight, const Value& bias = nullptr) {
  const Value product = matmul(x, transpose(weight, {1, 0}));
  return bias ? product + bias : product;
}

/// All but two are operators, whose only options are alpha and beta.
Value activation_of(const Value& x, std::string_view name, double alpha, double beta) {
  if (name == "scaledTanh") return prim::map(Opcode::kTanh, {x * beta}) * alpha;
  if (name == "thresholdedRelu") return where(map(Opcode::kLess, alpha, x), x, 0.0);
  Call call = {find_operator(name), {}, {}};
  for (const OptionSpec& spec : call.op->options)
    call.options.emplace_back(Number(spec.name == "alpha" ? alpha : beta));
  return call.op->lower({call, {x}, {x->descriptor()}})[0];
}

}  // namespace

Value Cell::project(const Value& input) const {
  Value bias = operand("bias");
  if (const Value other = operand("recurrentBias"); other && !resets_bias()) bias = bias ? bias + other : other;
  return affine(widen(input), operand("weight"), bias);
}

Value Cell::first_state(std::string_view hidden, std::string_view cell) const {
  const auto or_zeros = [&](std::string_view name) {
    const Value given = operand(name);
    return given ? given
                 : expand(prim::literal(DataType::kFloat32, 0), {call_.input()->shape().end()[-2], hidden_size_});
  };
  return is_lstm(call_) ? prim::concat({or_zeros(hidden), or_zeros(cell)}, 1) : or_zeros(hidden);
}

Values Cell::weights() const {
  if (is_lstm(call_)) return {operand("recurrentWeight"), operand("peepholeWeight")};
  return {operand("recurrentWeight"), resets_bias() ? operand("recurrentBias") : nullptr};
}

Value Cell::step(const Value& state, const Value& projected, const Values& weights) const {
  if (gate_count(call_) == 1) return activate(0, affine(state, weights[0], projected));
  return is_lstm(call_) ? lstm_step(state, projected, weights[0], weights[1])
                        : gru_step(state, projected, weights[0], weights[1]);
}

Value Cell::part(const Value& x, size_t index) const {
  return slice_axis(x, x->rank() - 1, static_cast<int64_t>(index) * hidden_size_, hidden_size_);
}

Value Cell::operand(std::string_view name) const {
  const Value& x = call_.operand(name);
  if (!x) return nullptr;
  if (!direction_) return widen(x);
  return widen(reshape(slice_axis(x, 0, *direction_, 1), {x->shape().begin() + 1, x->shape().end()}));
}

Value Cell::activate(int64_t index, const Value& x) const {
  if (!is_general(call_) || !call_.has_option("clip")) return activate_unclipped(index, x);
  return activate_unclipped(index, minimum(maximum(x, -call_.real("clip")), call_.real("clip")));
}

Value Cell::activate_unclipped(int64_t index, const Value& x) const {
  const std::vector<std::string>& names = call_.choices("activations");
  if (!is_general(call_)) return activation_of(x, names[index], 0, 0);
  index += direction_.value_or(0) * activation_count(call_);
  return activation_of(x, names[index], call_.reals("alphas")[index], call_.reals("betas")[index]);
}

Value Cell::gru_step(const Value& hidden, const Value& projected, const Value& weight, const Value& bias) const {
  // The new gate comes last in both layouts. If the reset is applied before its product, that one has to wait.
  const bool reset_after = call_.flag("resetAfter");
  const Value recurrent = affine(hidden, reset_after ? weight : slice_axis(weight, 0, 0, 2 * hidden_size_), bias);
  const Value update = activate(0, gate(projected, 'z') + gate(recurrent, 'z'));
  const Value reset = activate(0, gate(projected, 'r') + gate(recurrent, 'r'));
  const Value recalled = reset_after ? reset * gate(recurrent, 'n')
                                     : affine(reset * hidden, slice_axis(weight, 0, 2 * hidden_size_, hidden_size_));
  return update * hidden + (1.0 - update) * activate(1, gate(projected, 'n') + recalled);
}

Value Cell::lstm_step(const Value& state, const Value& projected, const Value& weight, const Value& peepholes) const {
  const Value cell = part(state, 1);
  const Value gates = affine(part(state, 0), weight, projected);
  const auto opening = [&](char letter, const Value& seen) {
    const Value sum = gate(gates, letter);
    return activate(0, peepholes ? sum + seen * part(peepholes, std::string_view("iof").find(letter)) : sum);
  };
  const Value input = opening('i', cell);
  const Value forget = is_general(call_) && call_.flag("coupleGates") ? 1.0 - input : opening('f', cell);
  const Value next_cell = forget * cell + input * activate(1, gate(gates, 'g'));
  // WebNN's output gate, unlike ONNX's, looks at the cell state from before the step.
  const Value output = opening('o', is_general(call_) ? next_cell : cell);
  return prim::concat({output * activate_unclipped(2, next_cell), next_cell}, 1);
}

}  // namespace weft
