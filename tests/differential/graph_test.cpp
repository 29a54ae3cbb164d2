// Named sizes, empty tensors and unusual outputs.
#include "differential/harness.h"

namespace weft::differential {
namespace {

const Dim kN = Dim::named("n");
const Dim kM = Dim::named("m");

/// Growing, shrinking and returning, so that stale plans and buffers would show.
std::vector<Bindings> rebindings() {
  std::vector<Bindings> runs;
  for (const auto& [n, m] : {std::pair{2, 7}, {1, 1}, {3, 33}, {2, 7}, {7, 2}, {1, 65}})
    runs.push_back({{"n", n}, {"m", m}});
  return runs;
}

TEST(NamedSizes, ProductsAndNormalizations) {
  const Value x = input({kN, kM, 17});
  const Value hidden = op("gelu", {matmul(x, weight({17, 33})) + weight({33})});
  const Value scores = softmax(matmul(x, transpose(x, {0, 2, 1})), 2);
  check({op("layerNormalization", {hidden}, {{"axes", Shape{2}}}), matmul(scores, hidden), reduce("reduceMean", x, {1}),
         matmul(reshape(x, {kN * kM, 17}), weight({17, 3}))},
        kSums, rebindings());
}

TEST(NamedSizes, Images) {
  const Options same = {{"padding", Shape{1, 1, 1, 1}}};
  const Options halving = concatenated(same, {{"strides", Shape{2, 2}}});
  const Value stem = op("relu", {op("conv2d", {input({kN, 3, kM, kM}), weight({32, 3, 3, 3})}, halving)});
  const Value dense = op("conv2d", {stem, weight({32, 32, 3, 3})}, same) + stem;
  const Value depthwise = op("conv2d", {dense, weight({32, 1, 3, 3})}, concatenated(same, {{"groups", 32}}));
  check({op("maxPool2d", {depthwise}, concatenated(halving, {{"windowDimensions", Shape{3, 3}}})),
         op("averagePool2d", {dense})},
        kSums, rebindings());
}

TEST(NamedSizes, SymbolicPadding) {
  const Dim odd = kM - floor_div(kM, 2) * 2;
  const Options options = {{"padding", Shape{odd, 1, odd, 1}}, {"strides", Shape{2, 2}}};
  const Value x = input({kN, 3, kM, kM});
  check({op("conv2d", {x, weight({5, 3, 3, 3})}, options),
         op("averagePool2d", {x}, concatenated(options, {{"windowDimensions", Shape{3, 3}}}))},
        kSums, rebindings());
}

TEST(NamedSizes, Movement) {
  const Value x = input({kN, kM});
  const Value halves = op("split", {x}, {{"splits", Shape{floor_div(kM, 2), kM - floor_div(kM, 2)}}, {"axis", 1}});
  check({op("transpose", {x}),
         op("reverse", {x}),
         op("concat", {x, input({kN, 3}), x}, {{"axis", 1}}),
         slice(x, {kN - 1, 0}, {1, kM}, {1, 2}),
         slice(weight({65, 3}), {0, 0}, {kM, 3}),
         pad(x, {0, kN}, {kM, 1}),
         pad(x, {1, 0}, {0, 2}, {{"mode", "edge"}}),
         op("expand", {weight({1})}, {{"newShape", Shape{kM, kN}}}),
         op("tile", {x}, {{"repetitions", Shape{2, 3}}}),
         op("triangular", {x}),
         halves,
         {halves.node, 1}},
        kIdentical, rebindings());
}

TEST(NamedSizes, SizesAsValues) {
  const Value positions = op("iota", {}, {{"count", Shape{kM}}});
  check({input({kN, kM, 7}) + op("gather", {weight({65, 7}), positions}), positions,
         op("iota", {}, {{"count", Shape{33}}}), op("sizes", {}, {{"values", Shape{kN * kM, -1, kN - kM}}})},
        kExact, rebindings());
}

TEST(NamedSizes, ShapeSqueezeAndUnsqueeze) {
  const Value x = op("unsqueeze", {input({kN, kM})}, {{"axes", Shape{3, 0}}});
  check({x, op("shape", {x}), op("squeeze", {x}, {{"axes", Shape{3}}})}, kIdentical, rebindings());
  check_values(op("shape", {op("squeeze", {weight({1, 5, 1, 2})})}), {5, 2}, kExact);
}

TEST(NamedSizes, BroadcastOnlyWhenBoundToOne) {
  check({input({kN, 17}) - input({kM, 17}), matmul(input({kN, 3, 7}), input({kM, 7, 5}))}, kSums,
        {{{"n", 3}, {"m", 3}}, {{"n", 1}, {"m", 3}}, {{"n", 3}, {"m", 1}}});
}

TEST(EmptyTensors, PassThrough) {
  const Value x = slice(input({kN, 4, 7}), {0, 0, 0}, {kN - 1, 4, 7});
  const Value image = reshape(x, {kN - 1, 1, 4, 7});
  check({x, op("exp", {x}) + weight({7}), cast(x, kInt8), op("transpose", {x}), op("reverse", {x}), softmax(x, 0),
         softmax(x, 2), op("layerNormalization", {x}), matmul(x, weight({7, 3})), reduce("reduceSum", x, {1}),
         op("conv2d", {image, weight({2, 1, 3, 3})}), op("maxPool2d", {image}),
         op("iota", {}, {{"count", Shape{kN - 1}}}), op("gather", {weight({5, 3}), cast(x, kInt32)})},
        kSums, {{{"n", 1}}, {{"n", 3}}, {{"n", 1}}});
}

TEST(EmptyTensors, GiveResultsThatAreNotEmpty) {
  const Value x = input({3, kN});
  for (const Dim& size : {Dim(0), kN - 1}) {
    const Value empty = slice(x, {0, 0}, {3, size});
    Values outputs = {op("concat", {empty, x, empty}, {{"axis", 1}}), pad(empty, {0, 1}, {1, 1}, {{"value", 5}}),
                      matmul(empty, op("transpose", {empty})) + weight({3})};
    for (const std::string_view name :
         {"reduceSum", "reduceProduct", "reduceMean", "reduceMax", "reduceMin", "reduceL2"}) {
      outputs.push_back(reduce(name, empty, {1}));
    }
    check(outputs, kSums, {{{"n", 3}}, {{"n", 1}}});
  }
}

TEST(Outputs, MayBeInputsConstantsOrDuplicates) {
  const Value x = input({3, 33});
  const Value w = weight({33});
  const Value sum = x + w;
  check({x}, kIdentical);
  check({w, constant(7)}, kIdentical);
  check({x, x, w, w, sum, sum, x + w, reshape(sum, {99}), op("neg", {sum}), w * w}, kIdentical);
}

TEST(Outputs, SurviveWhenNothingRemainsBetweenThemAndAnInput) {
  const Value x = input({3, 33});
  for (const Value& same : {op("identity", {x}), cast(x, kFloat32), reshape(reshape(x, {99}), {3, 33}),
                            op("transpose", {op("transpose", {x})}), op("reverse", {op("reverse", {x})}),
                            x * constant(1), op("clamp", {x}), reduce("reduceSum", x, {})}) {
    check({same}, kIdentical);
    check({same, x, op("identity", {same})}, kIdentical);
  }
}

TEST(Buffers, AreNotReusedWhileAViewOrALaterReaderNeedsThem) {
  const Value w = weight({33, 33}, uniform(-0.3, 0.3));
  Values layers = {matmul(input({33, 33}), w)};
  const Value early_view = op("transpose", {layers.front()});
  for (int i = 0; i < 12; ++i) layers.push_back(op("tanh", {matmul(layers.back(), w) + layers[i / 2]}));
  check({layers.back() + early_view, layers[5], layers[3] + op("transpose", {layers[3]})}, kSums);
}

TEST(RandomUniform, ASeedGivesTheSameBitsEverywhere) {
  const Value noise = op("randomUniform", {}, {{"shape", Shape{130, 257}}, {"seed", 1.5}});
  check({noise, noise + noise, op("randomUniform", {}, {{"shape", Shape{}}, {"seed", 0}})}, kIdentical);
}

}  // namespace
}  // namespace weft::differential
