// RNN, GRU and LSTM. A node becomes WebNN's gru or lstm if that can express it, and a recurrentLayer otherwise.
#include <algorithm>
#include <array>
#include <cctype>
#include <string>
#include <vector>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/formula.h"

namespace weft::onnx {
namespace {

struct RecurrentKind {
  std::string_view op;      ///< WebNN's, if it has one.
  std::string_view layout;  ///< ONNX's order of gates.
  std::vector<std::string_view> activations;
};

struct ActivationKind {
  std::string_view onnx, name;
  std::optional<float> alpha{}, beta{};  ///< The defaults of those that it takes.
  bool is_standard = false;
};

const ActivationKind& find_activation(std::string_view name) {
  static constexpr auto kKinds = std::to_array<ActivationKind>({
      {"Affine", "linear", 1, 0},
      {"Elu", "elu", 1},
      {"HardSigmoid", "hardSigmoid", 0.2F, 0.5F},
      {"LeakyRelu", "leakyRelu", 0.01F},
      {"Relu", "relu", {}, {}, true},
      {"ScaledTanh", "scaledTanh", 1, 1},
      {"Sigmoid", "sigmoid", {}, {}, true},
      {"Softplus", "softplus"},
      {"Softsign", "softsign"},
      {"Tanh", "tanh", {}, {}, true},
      {"ThresholdedRelu", "thresholdedRelu", 1},
  });
  const auto lower = [](unsigned char c) { return std::tolower(c); };  // exporters differ
  for (const ActivationKind& kind : kKinds) {
    if (std::ranges::equal(kind.onnx, name, {}, lower, lower)) return kind;
  }
  fail(ErrorCode::kNotSupported, "the activation {} is not supported", quote(name));
}

/// Of all the directions.
struct Activations {
  std::vector<std::string> names;
  std::vector<double> alphas, betas;
  bool are_standard = true;
};

Activations read_activations(Node& n, const RecurrentKind& kind, size_t directions) {
  const size_t each = kind.activations.size();
  auto listed = n.attribute<std::vector<std::string_view>>("activations")
                    .value_or(concatenated(kind.activations, kind.activations));
  if (listed.size() != each * directions && listed.size() != each * 2) {
    fail("activations has {} items, but must have {}", listed.size(), each * directions);
  }
  listed.resize(each * directions);
  // Only the activations that take a parameter use up an item of its list.
  const auto reader = [&](std::string_view name) {
    return [items = n.attribute<std::vector<float>>(name).value_or(std::vector<float>{}),
            next = size_t{0}](std::optional<float> fallback) mutable {
      return fallback && next < items.size() ? items[next++] : fallback.value_or(0);
    };
  };
  auto next_alpha = reader("activation_alpha");
  auto next_beta = reader("activation_beta");
  Activations all;
  for (size_t i = 0; i < listed.size(); ++i) {
    const ActivationKind& activation = find_activation(listed[i]);
    all.names.emplace_back(activation.name);
    all.alphas.push_back(next_alpha(activation.alpha));
    all.betas.push_back(next_beta(activation.beta));
    all.are_standard = all.are_standard && activation.is_standard && all.names[i] == all.names[i % each];
  }
  return all;
}

/// An input that has the batch first in layout 1, and second otherwise.
std::optional<Value> batch_second(Node& n, size_t index) {
  const std::optional<Value> x = n.optional_input(index);
  if (!x || !n.flag("layout")) return x;
  check_rank(*x, {3, 3}, text("input {}", index));
  return Formula(n, *x).moved(0, 1);
}

/// None if every item is known to take all the steps.
std::optional<Value> read_lengths(Node& n, const Dim& steps) {
  const std::optional<Value> lengths = n.optional_input(4);
  if (!lengths || (lengths->elements && *lengths->elements == Shape(lengths->elements->size(), steps)))
    return std::nullopt;
  return n.call("gather", {Formula::iota(n, steps + 1, DataType::kInt32), lengths}, {{"outOfRange", "error"}});
}

Values recurrent_layer(Node& n, const RecurrentKind& kind) {
  check_rank(n.input(0), {3, 3}, "X");
  check_rank(n.input(2), {3, 3}, "R");
  const Value x = batch_second(n, 0).value();
  const int64_t hidden = n.integer("hidden_size", n.input(2).shape[2].constant().value_or(0));
  const std::string_view direction = n.choice("direction", {"forward", "reverse", "bidirectional"});
  const bool is_both = direction == "bidirectional";
  const char* one_way = direction == "reverse" ? "backward" : "forward";
  Options options = {{"steps", Shape{x.shape[0]}},
                     {"hiddenSize", hidden},
                     {"layout", std::string(kind.layout)},
                     {"direction", is_both ? "both" : one_way},
                     {"returnSequence", true}};
  if (kind.op == "gru") options.emplace_back("resetAfter", n.flag("linear_before_reset"));

  Arguments biases(2);
  if (const std::optional<Value> both = n.optional_input(3)) {
    std::ranges::copy(n.call_many("split", {both}, {{"splits", 2}, {"axis", 1}}), biases.begin());
  }
  const Arguments weights = concatenated({x, n.input(1), n.input(2)}, biases);
  const std::optional<Value> peepholes = n.optional_input(7);
  const Arguments states = {peepholes, batch_second(n, 5), batch_second(n, 6)};
  const std::optional<Value> lengths = read_lengths(n, x.shape[0]);
  const std::optional<float> clip = n.attribute<float>("clip");
  const bool couples = kind.op == "lstm" && n.flag("input_forget");
  Activations activations = read_activations(n, kind, is_both ? 2 : 1);

  Values results;
  if (!kind.op.empty() && activations.are_standard && !peepholes && !lengths && !clip && !couples) {
    activations.names.resize(kind.activations.size());
    options.emplace_back("activations", activations.names);
    results = n.call_many(kind.op, concatenated(weights, kind.op == "gru" ? Arguments{states[1]} : states), options);
  } else {
    options.insert(options.end(), {{"activations", activations.names},
                                   {"alphas", activations.alphas},
                                   {"betas", activations.betas},
                                   {"coupleGates", couples}});
    if (clip) options.emplace_back("clip", Number(double{*clip}));
    results = n.call_many("recurrentLayer", concatenated(concatenated(weights, states), {lengths}), options);
  }
  std::ranges::rotate(results, results.end() - 1);  // ONNX has the sequence first
  if (n.flag("layout")) {
    for (Value& result : results) result = Formula(n, result).moved(result.rank() - 2, 0);
  }
  return results;
}

}  // namespace

Converters recurrent_converters() {
  return {
      {"GRU", [](Node& n) { return recurrent_layer(n, {"gru", "zrn", {"Sigmoid", "Tanh"}}); }},
      {"LSTM", [](Node& n) { return recurrent_layer(n, {"lstm", "iofg", {"Sigmoid", "Tanh", "Tanh"}}); }},
      {"RNN", [](Node& n) { return recurrent_layer(n, {{}, "h", {"Tanh"}}); }},
  };
}

}  // namespace weft::onnx
