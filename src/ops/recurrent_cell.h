// One step of a plain recurrent network, a GRU or an LSTM, in primitives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/lowering.h"

namespace weft {

/// The option "layout" has a letter for each gate, and so says both how many there are and where each lies.
inline int64_t gate_count(const Call& call) { return std::ssize(call.choice("layout")); }
inline bool is_lstm(const Call& call) { return gate_count(call) == 4; }
/// In one direction.
inline int64_t activation_count(const Call& call) { return std::max<int64_t>(gate_count(call) - 1, 1); }
/// Whether the call is to recurrentLayer, which has more operands and options than WebNN's operators.
inline bool is_general(const Call& call) { return call.op->extension; }

/// A cell, or one direction of a layer. Its state is the hidden state, followed for an LSTM by the cell state.
class Cell {
  using Value = prim::Value;
  using Values = prim::Values;

 public:
  /// `direction` selects from the first axis of a layer's operands.
  explicit Cell(const Lowering& call, std::optional<int64_t> direction = std::nullopt)
      : call_(call), direction_(direction), hidden_size_(call.integer("hiddenSize")) {}

  /// The input's share of each gate, which needs no state and so is one product for the whole sequence.
  [[nodiscard]] Value project(const Value& input) const;
  /// From the operands of these names.
  [[nodiscard]] Value first_state(std::string_view hidden, std::string_view cell) const;
  /// What `step` reads besides the state and the projected input.
  [[nodiscard]] Values weights() const;
  [[nodiscard]] Value step(const Value& state, const Value& projected, const Values& weights) const;
  /// One of the runs of hiddenSize elements along the last axis.
  [[nodiscard]] Value part(const Value& x, size_t index) const;

 private:
  /// Null if it was left out.
  [[nodiscard]] Value operand(std::string_view name) const;
  /// Whether the reset gate scales the recurrent bias, which then can't join the other.
  [[nodiscard]] bool resets_bias() const { return gate_count(call_) == 3 && call_.flag("resetAfter"); }
  [[nodiscard]] Value gate(const Value& gates, char letter) const {
    return part(gates, call_.choice("layout").find(letter));
  }
  [[nodiscard]] Value activate(int64_t index, const Value& x) const;
  [[nodiscard]] Value activate_unclipped(int64_t index, const Value& x) const;
  [[nodiscard]] Value gru_step(const Value& hidden, const Value& projected, const Value& weight,
                               const Value& bias) const;
  [[nodiscard]] Value lstm_step(const Value& state, const Value& projected, const Value& weight,
                                const Value& peepholes) const;

  const Lowering& call_;
  std::optional<int64_t> direction_;
  int64_t hidden_size_;
};

}  // namespace weft
