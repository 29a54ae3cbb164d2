// Layer normalization, GELU and attention as exporters spell them out, and graphs that only resemble them.
#include <numbers>

#include "differential/harness.h"

namespace weft::differential {
namespace {

struct LayerNorm {
  Shape shape = {17, 17, 17};  // equal sizes, so that a wrong axis still broadcasts
  Shape mean_axes = {2};
  Shape variance_axes = {2};
  bool keep = true;
  double exponent = 2;
  double epsilon = 1e-5;
  std::string_view average = "reduceMean";
  std::string_view root = "sqrt";
  std::string_view last = "div";
};

Value spell(const LayerNorm& p) {
  const Value x = input(p.shape);
  const Value centered = x - reduce("reduceMean", x, p.mean_axes, p.keep);
  const Value variance = reduce(p.average, op("pow", {centered, constant(p.exponent)}), p.variance_axes, p.keep);
  return op(p.last, {centered, op(p.root, {variance + constant(p.epsilon)})});
}

TEST(SpelledLayerNormalization, Matches) {
  check_pattern(spell(LayerNorm{.shape = {2, 7, 33}}) * weight({33}) + weight({33}), kSums);
  for (const LayerNorm& p : std::vector<LayerNorm>{{.epsilon = 0},
                                                   {.epsilon = 0.5},
                                                   {.mean_axes = {1}, .variance_axes = {1}},
                                                   {.mean_axes = {1, 2}, .variance_axes = {2, 1}},
                                                   {.mean_axes = {0, 2}, .variance_axes = {0, 2}}}) {
    check({spell(p)}, kSums);
  }
}

TEST(SpelledLayerNormalization, NearMisses) {
  for (const LayerNorm& p : std::vector<LayerNorm>{{.mean_axes = {1}},
                                                   {.variance_axes = {1}},
                                                   {.variance_axes = {1, 2}},
                                                   {.keep = false},
                                                   {.exponent = 4},
                                                   {.average = "reduceSum"},
                                                   {.average = "reduceMax"},
                                                   {.root = "exp"},
                                                   {.last = "mul"}}) {
    check({spell(p)}, kSums);
  }

  const Value x = input({17, 17});
  const Value other = input({17, 17});
  const auto mean = [](const Value& v) { return reduce("reduceMean", v, {1}); };
  const auto divide = [&](const Value& top, const Value& a, const Value& b, const Value& epsilon) {
    check({top / op("sqrt", {mean(a * b) + epsilon})}, kSums);
  };
  const Value centered = x - mean(x);
  const Value flipped = mean(x) - x;
  const Value off_center = x - mean(other);
  divide(centered, centered, centered, constant(0.25));
  divide(flipped, flipped, flipped, constant(0.25));
  divide(off_center, off_center, off_center, constant(0.25));
  divide(x, centered, centered, constant(0.25));
  divide(centered, x, x, constant(0.25));
  divide(centered, centered, other, constant(2));
  divide(centered, centered, centered, weight({17}, uniform(0.1, 1)));
  divide(centered, centered, centered, weight({1, 1, 1}, uniform(0.1, 1)));
}

Value erf_term(const Value& x, double divisor = std::numbers::sqrt2, double offset = 1) {
  return op("erf", {x / constant(divisor)}) + constant(offset);
}

/// erf(x) + 1 cancels in the left tail, so this is accurate against the output's scale and not against each element.
constexpr Tolerance kSpelledGelu{.ulps = 4, .of_scale = 0x1p-22};

TEST(SpelledGelu, MatchesInAnyOrder) {
  const Value x = input({7, 65}, uniform(-6, 6));
  const Value half = constant(0.5);
  check_pattern(x * erf_term(x) * half, kSpelledGelu);
  for (const Value& output : {x * half * erf_term(x), half * (erf_term(x) * x), x * (erf_term(x) * half),
                              x * (constant(1) + op("erf", {x * constant(1 / std::numbers::sqrt2)})) * half}) {
    check({output}, kSpelledGelu);
  }
  const Value hidden = matmul(input({7, 33}), weight({33, 65})) + weight({65});
  check({hidden * erf_term(hidden) * half}, kSums);
}

TEST(SpelledSwish, MatchesAndNearMisses) {
  const Value x = input({5, 33}, uniform(-8, 8));
  const auto gate = [](const Value& of, double alpha, double beta) {
    return op("hardSigmoid", {of}, {{"alpha", alpha}, {"beta", beta}});
  };
  const Value relu6 = op("clamp", {x + constant(3)}, {{"minValue", 0}, {"maxValue", 6}});
  for (const Value& output : {x * op("sigmoid", {x}), gate(x, 1.0 / 6, 0.5) * x, x * (relu6 / constant(6))}) {
    check_pattern(output, kSpelledGelu);
  }
  const Value other = input({5, 33}, uniform(-8, 8));
  for (const Value& output : {other * op("sigmoid", {x}), other * gate(x, 1.0 / 6, 0.5), x * gate(x, 0.2, 0.5),
                              x * gate(x, 1.0 / 6, 0.4), x * (relu6 / constant(5))}) {
    check({output}, kSpelledGelu);
  }
}

TEST(SpelledGelu, NearMisses) {
  const Value x = input({7, 65}, uniform(-6, 6));
  const Value half = constant(0.5);
  for (const Value& output : {x * erf_term(x, 1.414) * half, x * erf_term(x, -std::numbers::sqrt2) * half,
                              x * erf_term(x, std::numbers::sqrt2, 1.001) * half, x * erf_term(x) * constant(0.501),
                              x * erf_term(x) / half, x * erf_term(x), input({7, 65}) * erf_term(x) * half,
                              x * (op("erf", {constant(std::numbers::sqrt2) / x}) + constant(1)) * half,
                              x * (op("erf", {x * constant(std::numbers::sqrt2)}) + constant(1)) * half,
                              x * erf_term(x) * weight({65}, planted(cycle({0.5}), 64, 1)),
                              x * erf_term(x) * weight({2, 1, 1}, cycle({0.5}))}) {
    check({output}, kSpelledGelu);
  }
}

struct Attention {
  Dim batch = 2;
  int64_t heads = 3;
  Dim queries = 7;
  Dim keys = 7;
  int64_t depth = 15;
  int64_t value_depth = 15;
  std::optional<Value> scale = constant(0.25);
  std::optional<Value> mask{};
  int axis = 3;
  DataType type = kFloat32;
};

Value spell(const Attention& p) {
  const auto heads = [&](const Dim& length, int64_t depth, const Shape& permutation) {
    return transpose(reshape(input({p.batch, length, p.heads * depth}, p.type), {p.batch, length, p.heads, depth}),
                     permutation);
  };
  Value scores = matmul(heads(p.queries, p.depth, {0, 2, 1, 3}), heads(p.keys, p.depth, {0, 2, 3, 1}));
  if (p.scale) scores = scores * *p.scale;
  if (p.mask) scores = scores + *p.mask;
  const Value mixed = matmul(softmax(scores, p.axis), heads(p.keys, p.value_depth, {0, 2, 1, 3}));
  return reshape(transpose(mixed, {0, 2, 1, 3}), {p.batch, p.queries, p.heads * p.value_depth});
}

TEST(SpelledAttention, Matches) {
  check_pattern(spell(Attention{.mask = input({2, 1, 1, 7})}), kSums);
  check({spell(Attention{.scale = std::nullopt})}, kSums);
  check({spell(Attention{.scale = constant(-0.5)})}, kSums);
  check({spell(Attention{.scale = constant(0.25, kFloat16), .type = kFloat16})}, kHalfChain);
}

TEST(SpelledAttention, AwkwardSizes) {
  const size_t count = kAwkwardSizes.size();
  for (size_t i = 0; i < count; ++i) {
    const int64_t keys = kAwkwardSizes[(i + 4) % count];
    check({spell(Attention{.batch = 1,
                           .heads = 2,
                           .queries = kAwkwardSizes[i],
                           .keys = keys,
                           .depth = kAwkwardSizes[(i + 7) % 10],
                           .value_depth = kAwkwardSizes[(i + 2) % 10],
                           .mask = input({keys})})},
          kSums);
  }
  check({spell(Attention{.queries = 130, .keys = 130, .depth = 32, .value_depth = 32})}, kSums);
  check({spell(Attention{.batch = 1, .heads = 1, .queries = 3, .keys = 2311})}, kSums);
}

TEST(SpelledAttention, Masks) {
  // Rows that are masked whole become uniform under -FLT_MAX, and NaN under -infinity.
  for (const double masked : {-kFloatMax, -kInf}) {
    for (const Shape& shape : std::vector<Shape>{{33}, {17, 1}, {17, 33}, {2, 1, 1, 33}, {3, 17, 33}, {2, 3, 17, 33}}) {
      check({spell(Attention{.queries = 17, .keys = 33, .mask = weight(shape, among({0, masked}))})}, kSums);
    }
    const Value left_padded = input({521}, [=](int64_t index, uint64_t) { return Number(index < 515 ? masked : 0); });
    check({spell(Attention{.batch = 1, .keys = 521, .mask = left_padded})}, kSums);
  }
}

TEST(SpelledAttention, MasksAcrossBlocksOfKeys) {
  const Fill rising = [](int64_t index, uint64_t) { return Number(0.05 * static_cast<double>(index % 261)); };
  for (const Value& mask : {input({261}, rising), input({67, 261}, among({0, -kInf})), input({2, 67, 1}),
                            transpose(input({261, 67}, planted(rising, 9000, kNan)), {1, 0}),
                            op("expand", {input({2, 1, 261})}, {{"newShape", Shape{2, 67, 261}}})}) {
    check({spell(Attention{
              .batch = 1, .heads = 2, .queries = 67, .keys = 261, .depth = 3, .value_depth = 5, .mask = mask})},
          kSums);
  }
}

TEST(SpelledAttention, EmptyDepthOrKeys) {
  for (const auto& [depth, keys] : {std::pair{0, 130}, {3, 0}}) {
    const Value scores = matmul(input({2, 5, depth}), input({2, depth, keys})) + input({keys});
    check({matmul(softmax(scores, 2), input({2, keys, 3}))}, kSums);
  }
}

TEST(SpelledAttention, IsLaidOutForItsTransposition) {
  Values outputs;
  for (const Shape& permutation : std::vector<Shape>{{2, 0, 1, 3}, {1, 2, 0, 3}, {0, 1, 3, 2}}) {
    for (const int64_t queries : {1, 5}) {
      const Value scores = matmul(input({2, 3, queries, 4}), input({2, 1, 4, 7}));
      outputs.push_back(transpose(matmul(softmax(scores, 3), input({2, 3, 7, 6})), permutation));
    }
  }
  check(outputs, kSums);
}

TEST(SpelledAttention, AFewQueriesReadKeysAndValuesInPlace) {
  for (const int64_t keys : {1, 16, 37}) {
    for (const auto& [queries, depth] : {std::pair(1, 83), std::pair(2, 64), std::pair(4, 3)}) {
      const Value k = transpose(input({keys, 3, depth}), {1, 2, 0});
      const Value v = transpose(input({keys, 3, depth}), {1, 0, 2});
      const Value scores = matmul(input({3, queries, depth}), k) * constant(0.25);
      const Value mask = input({queries, keys}, among({0, 1, -kInf}));
      check({matmul(softmax(scores + mask, 2), v)}, kSums);
      check({matmul(softmax(scores, 2), v)}, kSums);
    }
  }
}

TEST(SpelledAttention, NamedSizes) {
  const Dim batch = Dim::named("batch");
  const Dim length = Dim::named("length");
  check({spell(Attention{.batch = batch, .queries = length, .keys = length, .mask = input({batch, 1, 1, length})})},
        kSums, {{{"batch", 2}, {"length", 17}}, {{"batch", 1}, {"length", 1}}, {{"batch", 3}, {"length", 65}}});
}

TEST(SpelledAttention, NearMisses) {
  for (const Attention& p : std::vector<Attention>{
           {.axis = 2}, {.axis = 1}, {.scale = weight({7})}, {.scale = weight({3, 1, 1})}, {.scale = input({})}}) {
    check({spell(p)}, kSums);
  }
  const Value q = input({3, 7, 15});
  const Value k = input({3, 15, 7});
  const Value v = input({3, 7, 7});
  const Value scores = matmul(q, k);
  const Value mask = input({7, 7});
  for (const Value& output : {
           matmul(softmax(scores / constant(4) + mask, 2), v),
           matmul(softmax(mask + matmul(q * constant(0.5), k * constant(0.5)), 2), v),
           matmul(softmax((scores + mask) * constant(0.25), 2), v),
           matmul(softmax(scores - mask, 2), v),
           matmul(softmax(mask - scores, 2), v),
           matmul(softmax(scores + scores, 2), v),
           matmul(softmax(constant(4) / matmul(q * q, k * k), 2), v),
           matmul(softmax(scores + input({2, 3, 7, 7}), 3), v),
           matmul(softmax(matmul(q, input({15, 1})) + mask, 2), v),
           matmul(v, softmax(scores, 2)),
           matmul(softmax(scores, 2), input({2, 1, 7, 5})),
           matmul(softmax(matmul(q, weight({15, 7})), 2), weight({7, 5})),
       }) {
    check({output}, kSums);
  }
}

}  // namespace
}  // namespace weft::differential
