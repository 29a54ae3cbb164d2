// The com.microsoft operators into which ONNX Runtime's optimizers fuse layers. The compiler fuses them again.
#include <string>
#include <vector>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"

namespace weft::onnx {
namespace {

/// `x` plus input `index`, if there is one.
Value plus_input(Node& n, const Value& x, size_t index) {
  return n.optional_input(index) ? n.call("add", {x, widened(n, n.input(index))}) : x;
}

Converter biased_gelu(bool approximates) {
  return [approximates](Node& n) {
    return n.cast(gelu_of(n, plus_input(n, widened(n, n.input(0)), 1), approximates), n.input(0).type);
  };
}

Value quick_gelu(Node& n) {
  return n.cast(swish_of(n, widened(n, n.input(0)), n.real("alpha", 1.702F)), n.input(0).type);
}

double contributed_epsilon(Node& n) { return n.real("epsilon", 1e-12F); }

/// Over the last axis, with the scale and the bias in inputs `first` and `first` + 1.
Value normalize_features(Node& n, const Value& x, size_t first) {
  const std::optional<Value> bias = n.optional_input(first + 1);
  return n.call("layerNormalization", {x, widened(n, n.input(first)), bias ? std::optional(widened(n, *bias)) : bias},
                {{"axes", Shape{x.rank() - 1}}, {"epsilon", contributed_epsilon(n)}});
}

Converter skip_normalization(bool subtracts_mean) {
  return [subtracts_mean](Node& n) -> Values {
    const DataType type = n.input(0).type;
    check_rank(n.input(0), {.min = 1}, "the input");
    // The bias goes first, since it belongs to the product that made the input.
    const Value biased = plus_input(n, widened(n, n.input(0)), subtracts_mean ? 4 : 3);
    const Value sum = n.call("add", {biased, widened(n, n.input(1))});
    const Axes axes = {sum.rank() - 1};
    const Value mean =
        subtracts_mean ? mean_over(n, sum, axes)
                       : n.expand(n.scalar(sum.type, 0), concatenated(pick(sum.shape, axis_range(0, axes[0])), {1}));
    const Value deviation =
        root_mean_square(n, subtracts_mean ? n.call("sub", {sum, mean}) : sum, axes, contributed_epsilon(n));
    const Value y = subtracts_mean ? normalize_features(n, sum, 2)
                                   : n.call("mul", {n.call("div", {sum, deviation}), widened(n, n.input(2))});
    return {n.cast(y, type), mean, n.call("reciprocal", {deviation}), n.cast(sum, type)};
  };
}

Values embed_and_normalize(Node& n) {
  n.ignore("mask_index_type");
  const Value& words = n.input(0);
  check_rank(words, {2, 2}, "input_ids");
  const auto embedding = [&](size_t table, const Value& ids) { return widened(n, looked_up(n, n.input(table), ids)); };
  Value sum =
      n.call("add", {embedding(2, words), embedding(3, n.optional_input(8).value_or(count_up(n, words.shape[1])))});
  if (const auto segments = n.optional_input(1)) sum = n.call("add", {sum, embedding(4, *segments)});

  const std::optional<Value> mask = n.optional_input(7);
  const Value lengths =
      mask ? n.call("reduceSum", {n.cast(n.call_with("equal", *mask, 1), DataType::kInt32)}, {{"axes", Shape{1}}})
           : n.expand(n.scalar(DataType::kInt32, 0), {words.shape[0]});
  const DataType type = n.input(2).type;
  return {n.cast(normalize_features(n, sum, 5), type), lengths, n.cast(sum, type)};
}

Value fused_matmul(Node& n) {
  const auto operand = [&](size_t index, std::string_view transposes, std::string_view transposes_batch) {
    Value x = n.input(index);
    if (n.flag(transposes_batch)) {
      check_rank(x, {.min = 3}, "an operand whose batch is transposed");
      x = permuted(n, x, concatenated(axis_range(1, x.rank() - 1), {0, x.rank() - 1}));
    }
    return widened(n, n.flag(transposes) && x.rank() > 1 ? transposed(n, x) : x);
  };
  const Value y = multiply_matrices(n, operand(0, "transA", "transBatchA"), operand(1, "transB", "transBatchB"));
  const double alpha = n.real("alpha", 1);
  return n.cast(alpha == 1 ? y : n.call_with("mul", y, alpha), n.input(0).type);
}

/// Applies the attribute `activation`, whose own attributes are `parameters`.
Value activated(Node& n, const Value& x, const std::vector<float>& parameters) {
  const std::string_view name = n.choice("activation", {"", "Relu", "Sigmoid", "Tanh", "Softplus", "Softsign",
                                                        "HardSwish", "Elu", "LeakyRelu", "HardSigmoid", "Clip"});
  if (name.empty()) return x;
  const auto parameter = [&](size_t index) -> double {
    if (index >= parameters.size()) fail("the activation {} lacks parameter {}", name, index);
    return parameters[index];
  };
  if (name == "Clip") return n.call("clamp", {x}, {{"minValue", parameter(0)}, {"maxValue", parameter(1)}});
  Options options;
  if (name == "Elu" || name == "LeakyRelu" || name == "HardSigmoid") options.emplace_back("alpha", parameter(0));
  if (name == "HardSigmoid") options.emplace_back("beta", parameter(1));
  // WebNN's names are the same but for the capital.
  return n.call(static_cast<char>(name[0] - 'A' + 'a') + std::string(name.substr(1)), {x}, options);
}

Value fused_gemm(Node& n) {
  std::vector<float> parameters;
  for (const std::string_view name : {"activation_alpha", "activation_beta"}) {
    if (const std::optional<float> parameter = n.attribute<float>(name)) parameters.push_back(*parameter);
  }
  return activated(n, gemm(n), parameters);
}

Value fused_conv(Node& n) {
  Value y = convolve(n, n.input(0), n.input(1), n.optional_input(2));
  if (const auto residual = n.optional_input(3)) y = n.call("add", {y, residual});
  return activated(n, y, n.attribute<std::vector<float>>("activation_params").value_or(std::vector<float>{}));
}

}  // namespace

Converters fused_converters() {
  return {
      {"com.microsoft.BiasGelu", biased_gelu(false)},
      {"com.microsoft.EmbedLayerNormalization", embed_and_normalize},
      {"com.microsoft.FastGelu", biased_gelu(true)},
      {"com.microsoft.FusedConv", fused_conv},
      {"com.microsoft.FusedGemm", fused_gemm},
      {"com.microsoft.FusedMatMul", fused_matmul},
      {"com.microsoft.Gelu", biased_gelu(false)},
      {"com.microsoft.QuickGelu", quick_gelu},
      {"com.microsoft.SkipLayerNormalization", skip_normalization(true)},
      {"com.microsoft.SkipSimplifiedLayerNormalization", skip_normalization(false)},
  };
}

}  // namespace weft::onnx
