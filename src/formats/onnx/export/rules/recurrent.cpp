// Recurrent layers. A cell is written as a layer of one step.
#include <algorithm>
#include <cctype>
#include <iterator>
#include <string>

#include "formats/onnx/export/step.h"
#include "ops/recurrent_cell.h"
#include "ops/window.h"

namespace weft::onnx::exporter {
namespace {

/// ONNX's name for an activation.
std::string activation_name(std::string name) {
  if (name == "linear") return "Affine";
  name[0] = static_cast<char>(std::toupper(name[0]));
  return name;
}

/// ONNX lists an alpha or a beta only for the activations that take one.
void add_coefficients(const Step& s, std::string_view option, std::string_view attribute,
                      std::initializer_list<std::string_view> takers, Attributes& attributes) {
  std::vector<double> taken;
  for (size_t i = 0; i < s.reals(option).size(); ++i) {
    if (std::ranges::count(takers, s.choices("activations")[i]) > 0) taken.push_back(s.reals(option)[i]);
  }
  if (!taken.empty()) attributes.emplace_back(attribute, taken);
}

/// What only recurrentLayer has.
Attributes general_attributes(const Step& s) {
  Attributes attributes;
  add_coefficients(s, "alphas", "activation_alpha",
                   {"elu", "hardSigmoid", "leakyRelu", "linear", "scaledTanh", "thresholdedRelu"}, attributes);
  add_coefficients(s, "betas", "activation_beta", {"hardSigmoid", "linear", "scaledTanh"}, attributes);
  if (s.has_option("clip")) attributes.emplace_back("clip", s.real("clip"));
  if (is_lstm(s)) attributes.emplace_back("input_forget", s.flag("coupleGates"));
  return attributes;
}

/// A layer's operands, in float32 and with the gates in ONNX's order.
class Layer {
 public:
  explicit Layer(const Step& s)
      : s_(s),
        is_cell_(s.rank() == 2),
        direction_(is_cell_ ? "forward" : s.choice("direction")),
        directions_(direction_ == "both" ? 2 : 1),
        hidden_size_(s.integer("hiddenSize")) {}

  /// WebNN's results, among which the sequence comes last.
  [[nodiscard]] Values write() const {
    Values results = is_lstm(s_) && !is_general(s_) && s_.operand("peepholeWeight") ? write_scans() : write_node();
    std::rotate(results.begin(), results.begin() + 1, results.end());
    results.resize(s_.operation.outputs.size());
    if (is_cell_) std::ranges::transform(results, results.begin(), [](const Value& x) { return squeeze(x, {0}); });
    return results;
  }

 private:
  [[nodiscard]] Value operand(std::string_view name) const {
    const Value x = widen(s_.operand(name));
    return x && is_cell_ ? unsqueeze(x, {0}) : x;
  }

  [[nodiscard]] Value gates(std::string_view name) const {
    const Value x = operand(name);
    if (!x) return zeros({directions_, gate_count(s_) * hidden_size_});
    const std::string& layout = s_.choice("layout");
    if (layout != "rzn" && layout != "ifgo") return x;
    return concat(pick(split(x, 1, std::ssize(layout)), relayout(layout, is_lstm(s_) ? "iofg" : "zrn")), 1);
  }

  [[nodiscard]] Value zeros(const Shape& shape) const { return filled(s_.writer, Element::kFloat32, shape, 0); }
  [[nodiscard]] Value first_hidden() const { return operand(is_cell_ ? "hiddenState" : "initialHiddenState"); }
  [[nodiscard]] Value first_cell() const { return operand(is_cell_ ? "cellState" : "initialCellState"); }

  /// The sequence of hidden states, the last one, and an LSTM's last cell state.
  [[nodiscard]] Values write_node() const {
    std::vector<std::string> activations;
    std::ranges::transform(s_.choices("activations"), std::back_inserter(activations), activation_name);
    if (directions_ == 2 && !is_general(s_)) activations = concatenated(activations, activations);
    Attributes attributes = {{"hidden_size", hidden_size_}, {"activations", activations}};
    if (is_general(s_)) attributes = concatenated(attributes, general_attributes(s_));
    if (direction_ != "forward") attributes.emplace_back("direction", directions_ == 2 ? "bidirectional" : "reverse");
    const bool is_gru = gate_count(s_) == 3;
    if (is_gru) attributes.emplace_back("linear_before_reset", s_.flag("resetAfter"));

    const bool has_bias = s_.operand("bias") || s_.operand("recurrentBias");
    Values inputs = {operand("input"),
                     gates("weight"),
                     gates("recurrentWeight"),
                     has_bias ? concat({gates("bias"), gates("recurrentBias")}, 1) : Value(),
                     is_general(s_) ? s_.operand("lengths") : Value(),
                     first_hidden()};
    if (!is_lstm(s_))
      return s_.writer.add(is_gru ? "GRU" : "RNN", inputs, std::vector(2, Element::kFloat32), attributes);
    inputs.insert(inputs.end(), {first_cell(), operand("peepholeWeight")});
    return s_.writer.add("LSTM", inputs, std::vector(3, Element::kFloat32), attributes);
  }

  /// The same for an LSTM with peepholes. WebNN's output gate looks at the cell state from before the step, and ONNX's
  /// at that from after, so the step is spelled out.
  [[nodiscard]] Values write_scans() const {
    const Value x = operand("input");
    const Value weight = gates("weight");
    const Value recurrent_weight = gates("recurrentWeight");
    const Value bias = gates("bias") + gates("recurrentBias");
    const Value peepholes = operand("peepholeWeight");
    const Dim& batch = s_.shape().end()[-2];
    Values states = {first_hidden(), first_cell()};
    for (Value& state : states) state = state ? state : zeros({directions_, batch, hidden_size_});
    const Type state = {Element::kFloat32, {batch, hidden_size_}};
    const Type projected = {Element::kFloat32, {batch, 4 * hidden_size_}};
    std::vector<Values> parts(3);  // of each result, by direction
    for (int direction = 0; direction < directions_; ++direction) {
      const auto own = [&](const Value& both) { return gather(both, s_.writer.size(direction), 0); };
      const Axes reversed = direction == 1 || direction_ == "backward" ? Axes{0} : Axes{};
      const Value sequence = node("MatMul", {reverse(x, reversed), transpose(own(weight), {1, 0})}) + own(bias);
      const Values weights = concatenated(split(own(peepholes), 0, 3), {own(recurrent_weight)});
      const auto body = s_.writer.subgraph({state, state, projected}, {state, state, state},
                                           [&](const Values& in) { return step(in[0], in[1], in[2], weights); });
      const Values out = s_.writer.add("Scan", {own(states[0]), own(states[1]), sequence},
                                       std::vector(3, Element::kFloat32), {{"body", body}, {"num_scan_inputs", 1}});
      parts[0].push_back(unsqueeze(reverse(out[2], reversed), {1}));
      parts[1].push_back(unsqueeze(out[0], {0}));
      parts[2].push_back(unsqueeze(out[1], {0}));
    }
    return {concat(parts[0], 1), concat(parts[1], 0), concat(parts[2], 0)};
  }

  /// `weights` are the three peepholes, then the recurrent weight.
  [[nodiscard]] Values step(const Value& hidden, const Value& cell, const Value& projected,
                            const Values& weights) const {
    const auto activate = [&](size_t i, const Value& x) {
      return node(activation_name(s_.choices("activations")[i]), {x});
    };
    const Values sums = split(node("Gemm", {hidden, weights[3], projected}, {{"transB", 1}}), 1, 4);
    const auto opening = [&](size_t gate) { return activate(0, sums[gate] + cell * weights[gate]); };
    const Value next_cell = opening(2) * cell + opening(0) * activate(1, sums[3]);
    const Value next_hidden = opening(1) * activate(2, next_cell);
    return {next_hidden, next_cell, next_hidden};
  }

  const Step& s_;
  bool is_cell_;
  std::string direction_;
  int directions_;
  int64_t hidden_size_;
};

}  // namespace

Rules recurrent_rules() {
  const Rule layer = [](const Step& s) { return Layer(s).write(); };
  return {{"gru", layer}, {"gruCell", layer}, {"lstm", layer}, {"lstmCell", layer}, {"recurrentLayer", layer}};
}

}  // namespace weft::onnx::exporter
