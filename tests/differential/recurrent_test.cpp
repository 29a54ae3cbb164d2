#include <string>
#include <tuple>

#include "differential/harness.h"

namespace weft::differential {
namespace {

using Names = std::vector<std::string>;

struct Layer {
  bool lstm = false;
  Dim steps = 3;
  Dim batch = 2;
  int64_t inputs = 5;
  int64_t hidden = 7;
  const char* direction = "forward";
  bool optionals = true;
  DataType type = kFloat32;
  Options options{};
};

/// The results of the layer, and of a cell of the same sizes.
Values results(const Layer& layer) {
  const int64_t rows = (layer.lstm ? 4 : 3) * layer.hidden;
  Values all;
  for (const bool is_cell : {false, true}) {
    const Shape directions = is_cell ? Shape{} : Shape{std::string_view(layer.direction) == "both" ? 2 : 1};
    const auto weights = [&](const Shape& shape) {
      return weight(concatenated(directions, shape), layer.type, uniform(-0.3, 0.3));
    };
    std::vector<std::optional<Value>> states(layer.lstm ? 2 : 1);
    for (auto& state : states) state = input(concatenated(directions, {layer.batch, layer.hidden}), layer.type);
    std::vector<std::optional<Value>> operands = {
        input(concatenated(Shape(is_cell ? 0 : 1, layer.steps), {layer.batch, layer.inputs}), layer.type),
        weights({rows, layer.inputs}), weights({rows, layer.hidden})};
    if (is_cell) operands = concatenated(operands, states);
    if (layer.optionals) {
      operands.insert(operands.end(), {weights({rows}), weights({rows})});
      if (layer.lstm) operands.emplace_back(weights({3 * layer.hidden}));
      if (!is_cell) operands = concatenated(operands, states);
    }
    Options options = concatenated(layer.options, {{"hiddenSize", layer.hidden}});
    if (!is_cell) {
      options.insert(options.end(),
                     {{"steps", Shape{layer.steps}}, {"direction", layer.direction}, {"returnSequence", true}});
    }
    const Value first =
        op(layer.lstm ? (is_cell ? "lstmCell" : "lstm") : (is_cell ? "gruCell" : "gru"), operands, options);
    for (size_t i = 0; i < states.size() + (is_cell ? 0 : 1); ++i) all.push_back({first.node, i});
  }
  return all;
}

TEST(Recurrent, DirectionsTypesAndOptionalOperands) {
  for (const bool lstm : {false, true}) {
    for (const char* direction : {"forward", "backward", "both"}) {
      check(results({.lstm = lstm, .direction = direction}), kSums);
      check(results({.lstm = lstm, .direction = direction, .optionals = false, .type = kFloat16}), kSums);
    }
  }
}

TEST(Recurrent, LayoutsAndActivations) {
  for (const bool reset_after : {false, true}) {
    check(
        results({.options = {{"resetAfter", reset_after}, {"layout", "rzn"}, {"activations", Names{"tanh", "relu"}}}}),
        kSums);
  }
  check(results({.lstm = true, .options = {{"layout", "ifgo"}, {"activations", Names{"tanh", "relu", "sigmoid"}}}}),
        kSums);
}

TEST(Recurrent, AwkwardSizes) {
  for (const bool lstm : {false, true}) {
    check(results({.lstm = lstm, .steps = 1, .batch = 1, .inputs = 1, .hidden = 1}), kSums);
    check(results({.lstm = lstm, .steps = 17, .batch = 1, .inputs = 3, .hidden = 33, .direction = "both"}), kSums);
    check(results({.lstm = lstm, .steps = 2, .batch = 31, .inputs = 65, .hidden = 130}), kSums);
  }
}

TEST(Recurrent, AnySequenceLengthAndBatch) {
  for (const bool lstm : {false, true}) {
    check(results({.lstm = lstm, .steps = Dim::named("steps"), .batch = Dim::named("batch"), .direction = "both"}),
          kSums,
          {{{"steps", 4}, {"batch", 3}},
           {{"steps", 1}, {"batch", 1}},
           {{"steps", 19}, {"batch", 2}},
           {{"steps", 2}, {"batch", 0}}});
  }
}

TEST(Recurrent, GeneralLayers) {
  const Names all = {"hardSigmoid", "scaledTanh", "elu",      "softsign",
                     "leakyRelu",   "linear",     "softplus", "thresholdedRelu"};
  const Dim steps = Dim::named("steps");
  for (const auto& [layout, first, count] : {std::tuple{std::string("h"), 6, 2}, {"zrn", 0, 4}, {"iofg", 0, 6}}) {
    for (const bool variant : {false, true}) {
      const bool lstm = layout == "iofg";
      const int64_t rows = 7 * std::ssize(layout);
      const auto weights = [](const Shape& shape, bool given = true) {
        return given ? std::optional(weight(concatenated({2}, shape), uniform(-0.3, 0.3))) : std::nullopt;
      };
      const Value layer = op("recurrentLayer",
                             {input({steps, 4, 5}), weights({rows, 5}), weights({rows, 7}), weights({rows}),
                              weights({rows}), weights({21}, lstm), weights({4, 7}), weights({4, 7}, lstm),
                              variant ? std::optional(input({4}, kInt32, cycle({2, 0, 5, 1}))) : std::nullopt},
                             {{"steps", Shape{steps}},
                              {"hiddenSize", 7},
                              {"layout", layout},
                              {"direction", "both"},
                              {"returnSequence", true},
                              {"activations", Names(all.begin() + first, all.begin() + first + count)},
                              {"alphas", std::vector(count, 0.25)},
                              {"betas", std::vector(count, 0.5)},
                              {"resetAfter", variant},
                              {"coupleGates", variant},
                              {"clip", 0.625}});
      check({layer, {layer.node, 1}, {layer.node, lstm ? 2U : 1U}}, kSums, {{{"steps", 5}}, {{"steps", 1}}});
    }
  }
}

}  // namespace
}  // namespace weft::differential
