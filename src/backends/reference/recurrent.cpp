// Recurrent layers. A cell is a layer of one step in one direction, since their operands lie alike in memory.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

using Vector = std::vector<double>;

/// Of one item of the batch. Only an LSTM uses `cell`.
struct State {
  Vector hidden, cell;
};

/// Run `index` of those of `length` elements that make up an operand, or zeros if that was left out.
Vector run_of(const Step& step, std::string_view name, int64_t index, int64_t length) {
  const std::optional<Tensor>& operand = step.inputs[step.call.operand_index(name)];
  Offsets offsets(length);
  std::iota(offsets.begin(), offsets.end(), index * length);
  return operand ? load<double>(*operand, offsets) : Vector(length);
}

/// The weights of one direction.
class Cell {
 public:
  Cell(const Step& step, int64_t direction)
      : step_(step),
        direction_(direction),
        size_(step.call.integer("hiddenSize")),
        layout_(step.call.choice("layout")),
        weight_(run_of(step, "weight", direction, rows() * step.input().extents().back())),
        recurrent_weight_(run_of(step, "recurrentWeight", direction, rows() * size_)),
        bias_(run_of(step, "bias", direction, rows())),
        recurrent_bias_(run_of(step, "recurrentBias", direction, rows())) {}

  [[nodiscard]] State next(const Vector& x, const State& state) const {
    if (layout_.size() == 1) return plain(x, state);
    return layout_.size() == 3 ? gru(x, state) : lstm(x, state);
  }

 private:
  [[nodiscard]] State plain(const Vector& x, const State& state) const {
    State next = state;
    for (int64_t i = 0; i < size_; ++i) {
      next.hidden[i] = activate(0, from_input('h', i, x) + from_hidden('h', i, state.hidden));
    }
    return next;
  }

  [[nodiscard]] State gru(const Vector& x, const State& state) const {
    const bool reset_after = step_.call.flag("resetAfter");
    Vector reset(size_);
    Vector recalled = state.hidden;
    for (int64_t i = 0; i < size_; ++i) {
      reset[i] = activate(0, from_input('r', i, x) + from_hidden('r', i, state.hidden));
      if (!reset_after) recalled[i] *= reset[i];
    }
    State next = state;
    for (int64_t i = 0; i < size_; ++i) {
      const double update = activate(0, from_input('z', i, x) + from_hidden('z', i, state.hidden));
      const double fresh =
          activate(1, from_input('n', i, x) + (reset_after ? reset[i] : 1) * from_hidden('n', i, recalled));
      next.hidden[i] = update * state.hidden[i] + (1 - update) * fresh;
    }
    return next;
  }

  [[nodiscard]] State lstm(const Vector& x, const State& state) const {
    const bool peeps = step_.inputs[step_.call.operand_index("peepholeWeight")].has_value();
    const Vector peepholes = run_of(step_, "peepholeWeight", direction_, 3 * size_);
    State next = state;
    for (int64_t i = 0; i < size_; ++i) {
      const auto sum = [&](char gate) { return from_input(gate, i, x) + from_hidden(gate, i, state.hidden); };
      const auto opening = [&](char gate, int64_t peephole, double cell) {
        return activate(0, sum(gate) + (peeps ? peepholes[peephole * size_ + i] * cell : 0));
      };
      const double input = opening('i', 0, state.cell[i]);
      const double forget = is_general() && step_.call.flag("coupleGates") ? 1 - input : opening('f', 2, state.cell[i]);
      next.cell[i] = forget * state.cell[i] + input * activate(1, sum('g'));
      next.hidden[i] = opening('o', 1, (is_general() ? next : state).cell[i]) * activate_unclipped(2, next.cell[i]);
    }
    return next;
  }

  [[nodiscard]] bool is_general() const { return step_.call.op->extension; }
  [[nodiscard]] int64_t rows() const { return std::ssize(layout_) * size_; }

  [[nodiscard]] double affine(const Vector& weight, const Vector& bias, char gate, int64_t i, const Vector& x) const {
    const int64_t row = static_cast<int64_t>(layout_.find(gate)) * size_ + i;
    return std::inner_product(x.begin(), x.end(), weight.begin() + row * std::ssize(x), bias[row]);
  }
  [[nodiscard]] double from_input(char gate, int64_t i, const Vector& x) const {
    return affine(weight_, bias_, gate, i, x);
  }
  [[nodiscard]] double from_hidden(char gate, int64_t i, const Vector& hidden) const {
    return affine(recurrent_weight_, recurrent_bias_, gate, i, hidden);
  }

  [[nodiscard]] double activate(size_t index, double x) const {
    const double limit = is_general() && step_.call.has_option("clip") ? step_.call.real("clip") : kInfinity;
    return activate_unclipped(index, std::clamp(x, -limit, limit));
  }

  [[nodiscard]] double activate_unclipped(size_t index, double x) const {
    const std::vector<std::string>& names = step_.call.choices("activations");
    if (is_general()) index += direction_ * names.size() / 2;
    const std::string& name = names[index];
    if (name == "relu") return greater_of(x, 0.0);
    if (name == "sigmoid") return 1 / (1 + std::exp(-x));
    if (name == "tanh") return std::tanh(x);
    if (name == "softplus") return greater_of(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    if (name == "softsign") return x / (1 + std::abs(x));
    const double alpha = step_.call.reals("alphas")[index];
    const double beta = step_.call.reals("betas")[index];
    if (name == "elu") return x < 0 ? alpha * std::expm1(x) : x;
    if (name == "hardSigmoid") return std::clamp(alpha * x + beta, 0.0, 1.0);
    if (name == "leakyRelu") return x < 0 ? alpha * x : x;
    if (name == "linear") return alpha * x + beta;
    if (name == "scaledTanh") return alpha * std::tanh(beta * x);
    return x > alpha ? x : 0;
  }

  const Step& step_;
  int64_t direction_;
  int64_t size_;
  std::string_view layout_;
  Vector weight_, recurrent_weight_, bias_, recurrent_bias_;
};

/// How many of the `steps` an item of the batch takes.
int64_t length_of(const Step& step, int64_t item, int64_t steps) {
  if (!step.call.op->extension) return steps;
  const std::optional<Tensor>& lengths = step.inputs[step.call.operand_index("lengths")];
  return lengths ? lengths->at(item).as<int64_t>() : steps;
}

void recur(const Step& step) {
  const bool is_layer = step.rank() == 3;
  const bool is_lstm = step.call.choice("layout").size() == 4;
  const std::string_view hidden = is_layer ? "initialHiddenState" : "hiddenState";
  const std::string_view cell = is_layer ? "initialCellState" : "cellState";
  const Extents& extents = step.input().extents();
  const int64_t steps = is_layer ? extents[0] : 1;
  const int64_t directions = is_layer ? step.result().extents()[0] : 1;
  const int64_t batch = extents.end()[-2];
  const int64_t size = step.call.integer("hiddenSize");
  for (int64_t direction = 0; direction < directions; ++direction) {
    const Cell weights(step, direction);
    const bool backward = is_layer && (direction == 1 || step.call.choice("direction") == "backward");
    for (int64_t item = 0; item < batch; ++item) {
      const int64_t row = direction * batch + item;
      State state = {run_of(step, hidden, row, size), is_lstm ? run_of(step, cell, row, size) : Vector()};
      const int64_t length = length_of(step, item, steps);
      if (length <= 0) state = {Vector(size), Vector(size)};
      for (int64_t i = 0; i < steps; ++i) {
        const int64_t time = backward ? steps - 1 - i : i;
        const Vector x = run_of(step, "input", time * batch + item, extents.back());
        if (time < length) state = weights.next(x, state);
        if (is_layer && step.call.flag("returnSequence")) {
          store_all(step.results.back(), time < length ? state.hidden : Vector(size),
                    (time * directions * batch + row) * size);
        }
      }
      store_all(step.results[0], state.hidden, row * size);
      if (is_lstm) store_all(step.results[1], state.cell, row * size);
    }
  }
}

}  // namespace

Rules recurrent_rules() {
  return {{"gru", recur}, {"gruCell", recur}, {"lstm", recur}, {"lstmCell", recur}, {"recurrentLayer", recur}};
}

}  // namespace weft::reference
