// GRU and LSTM follow their definitions in interval arithmetic. A cell is a layer of one step in one direction.
#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

struct State {
  Intervals hidden, cell;
};

/// Row `index` of an operand whose rows have `length` elements, or zeros if it was left out.
Intervals row_of(const Step& step, std::string_view name, int64_t index, int64_t length) {
  const Estimate* operand = step.operand(name);
  if (operand == nullptr) return Intervals(length);
  return {operand->bounds.begin() + index * length, operand->bounds.begin() + (index + 1) * length};
}

/// The weights of one direction.
struct Cell {
  const Step& step;
  int64_t direction;
  int64_t size = step.call.integer("hiddenSize");

  /// The terms that `x` and a bias add to element `i` of a gate.
  [[nodiscard]] Intervals terms(std::string_view weight, std::string_view bias, char gate, int64_t i,
                                const Intervals& x) const {
    const std::string& layout = step.call.choice("layout");
    const int64_t row = (direction * std::ssize(layout) + static_cast<int64_t>(layout.find(gate))) * size + i;
    Intervals products = row_of(step, weight, row, std::ssize(x));
    std::ranges::transform(products, x, products.begin(), std::multiplies());
    return concatenated(products, row_of(step, bias, row, 1));
  }
  [[nodiscard]] Intervals from_input(char gate, int64_t i, const Intervals& x) const {
    return terms("weight", "bias", gate, i, x);
  }
  [[nodiscard]] Intervals from_hidden(char gate, int64_t i, const Intervals& hidden) const {
    return terms("recurrentWeight", "recurrentBias", gate, i, hidden);
  }
  [[nodiscard]] Interval total(char gate, int64_t i, const Intervals& x, const Intervals& hidden) const {
    return sum(concatenated(from_input(gate, i, x), from_hidden(gate, i, hidden)));
  }
  [[nodiscard]] Interval activate(size_t index, Interval x) const {
    const std::string& name = step.call.choices("activations")[index];
    return name == "relu" ? relu(x) : (name == "sigmoid" ? sigmoid(x) : tanh(x));
  }

  [[nodiscard]] State gru(const Intervals& x, const State& state) const {
    Intervals reset(size);
    Intervals recalled(size);
    for (int64_t i = 0; i < size; ++i) {
      reset[i] = activate(0, total('r', i, x, state.hidden));
      recalled[i] = reset[i] * state.hidden[i];
    }
    State next = state;
    for (int64_t i = 0; i < size; ++i) {
      const Interval update = activate(0, total('z', i, x, state.hidden));
      const Interval fresh =
          activate(1, step.call.flag("resetAfter")
                          ? sum(from_input('n', i, x)) + reset[i] * sum(from_hidden('n', i, state.hidden))
                          : total('n', i, x, recalled));
      next.hidden[i] = update * state.hidden[i] + (1 - update) * fresh;
    }
    return next;
  }

  [[nodiscard]] State lstm(const Intervals& x, const State& state) const {
    State next = state;
    for (int64_t i = 0; i < size; ++i) {
      const auto opening = [&](char gate, int64_t peephole) {
        const Interval weight = row_of(step, "peepholeWeight", (direction * 3 + peephole) * size + i, 1)[0];
        const Interval peep = step.operand("peepholeWeight") ? weight * state.cell[i] : 0;
        return activate(0, total(gate, i, x, state.hidden) + peep);
      };
      next.cell[i] = opening('f', 2) * state.cell[i] + opening('i', 0) * activate(1, total('g', i, x, state.hidden));
      next.hidden[i] = opening('o', 1) * activate(2, next.cell[i]);
    }
    return next;
  }
};

/// `hidden` and `cell` name the operands that hold the first state. A GRU has no `cell`.
Rule recurrence(std::string_view hidden, std::string_view cell = {}) {
  return [=](const Step& step) {
    const bool is_layer = step.rank() == 3;
    const int64_t steps = is_layer ? step.extents()[0] : 1;
    const int64_t batch = step.extents().end()[-2];
    const int64_t size = step.call.integer("hiddenSize");
    const int64_t rows = step.result().size() / size;
    Intervals hiddens;
    Intervals cells;
    Intervals sequence(steps * rows * size);
    for (int64_t row = 0; row < rows; ++row) {
      const Cell weights = {step, row / batch};
      const bool backward = is_layer && (row >= batch || step.call.choice("direction") == "backward");
      State state = {row_of(step, hidden, row, size), cell.empty() ? Intervals() : row_of(step, cell, row, size)};
      for (int64_t i = 0; i < steps; ++i) {
        const int64_t time = backward ? steps - 1 - i : i;
        const Intervals x = row_of(step, "input", time * batch + row % batch, step.extents().back());
        state = cell.empty() ? weights.gru(x, state) : weights.lstm(x, state);
        std::ranges::copy(state.hidden, sequence.begin() + (time * rows + row) * size);
      }
      hiddens = concatenated(std::move(hiddens), state.hidden);
      cells = concatenated(std::move(cells), state.cell);
    }
    return concatenated(concatenated(hiddens, cells), sequence);
  };
}

}  // namespace

Rules recurrent_rules() {
  return {
      {"gru", recurrence("initialHiddenState")},
      {"gruCell", recurrence("hiddenState")},
      {"lstm", recurrence("initialHiddenState", "initialCellState")},
      {"lstmCell", recurrence("hiddenState", "cellState")},
  };
}

}  // namespace weft::random_graphs
