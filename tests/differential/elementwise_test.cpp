// Element-wise operators on every type, broadcast and special value.
#include <bit>

#include "differential/harness.h"

namespace weft::differential {
namespace {

struct Function {
  std::string_view name;
  double ulps = 0;
  Options options{};
};

// IEEE 754 fixes the results that are given no error. A polynomial and its range reduction get 4 ULP, and a function
// made of two of those gets 8. gelu's bound is that of WebNN's conformance tests. The coefficients are powers of two,
// so that their rounding plays no part.
const std::vector<Function> kUnary = {
    {"abs"},
    {"neg"},
    {"sign"},
    {"ceil"},
    {"floor"},
    {"roundEven"},
    {"identity"},
    {"relu"},
    {"sqrt"},
    {"reciprocal"},
    {"isNaN"},
    {"isInfinite"},
    {"logicalNot"},
    {"leakyRelu", 0, {{"alpha", 0.25}}},
    {"linear", 1, {{"alpha", -0.5}, {"beta", 2}}},
    {"hardSigmoid", 1, {{"alpha", 0.25}, {"beta", 0.5}}},
    {"softsign", 2},
    {"hardSwish", 4},
    {"exp", 4},
    {"log", 4},
    {"sin", 4},
    {"cos", 4},
    {"tan", 4},
    {"atan", 4},
    {"expm1", 4},
    {"tanh", 4},
    {"erf", 4},
    {"elu", 4, {{"alpha", 0.5}}},
    {"sigmoid", 8},
    {"softplus", 8},
    {"gelu", 18},
};

const std::vector<Function> kBinary = {
    {"add"},    {"sub"},           {"mul"},        {"div"},       {"max"},        {"min"},
    {"pow", 4}, {"prelu"},         {"equal"},      {"notEqual"},  {"greater"},    {"greaterOrEqual"},
    {"lesser"}, {"lesserOrEqual"}, {"logicalAnd"}, {"logicalOr"}, {"logicalXor"},
};

const std::vector<std::pair<Shape, Shape>> kBroadcasts = {
    {{}, {}},
    {{67}, {67}},
    {{31}, {}},
    {{1}, {31}},
    {{3, 33}, {33}},
    {{33}, {3, 33}},
    {{7, 17}, {7, 1}},
    {{7, 1}, {1, 17}},
    {{65, 3}, {3}},
    {{2, 3, 5, 7}, {3, 1, 1}},
    {{2, 1, 5, 1}, {3, 1, 7}},
};

/// Each special value at every position of a row whose length leaves a tail after any vector width.
Value rotating_specials(DataType type) {
  const std::vector<Number> values = special_values(type);
  return input({std::ssize(values), 67}, type, cycle(values));
}

TEST(Elementwise, Unary) {
  for (const auto& [name, ulps, options] : kUnary) {
    for (const DataType type : types_of(name)) {
      Values outputs = {op(name, {rotating_specials(type)}, options), op(name, {weight({}, type)}, options)};
      for (const int64_t size : {1, 7, 33, 257}) outputs.push_back(op(name, {input({size}, type)}, options));
      check(outputs, {ulps});
    }
  }
}

TEST(Elementwise, AccuracyOverTheWholeFloatRange) {
  constexpr uint32_t kCount = 20011;
  const Value every_magnitude = input({kCount}, [](int64_t index, uint64_t) {
    return Number(std::bit_cast<float>(static_cast<uint32_t>(index) * (UINT32_MAX / kCount)));
  });
  // Where the functions bend, and where their tails fall through the subnormals.
  const Value bends = input({8191}, uniform(-15, 15));
  const Value tails = input({4099}, uniform(-110, 110));
  for (const auto& [name, ulps, options] : kUnary) {
    if (ulps < 2) continue;
    check({op(name, {every_magnitude}, options), op(name, {bends}, options), op(name, {tails}, options)}, {ulps});
  }
}

TEST(Elementwise, TailsKeepTheirRelativeAccuracy) {
  check_values(op("sigmoid", {weight({2}, cycle({-14, -88}))}), {8.315280276641321e-07, 6.054601895401186e-39}, {8});
  check_values(op("gelu", {weight({2}, cycle({-5, -10}))}), {-1.4332578593959696e-06, -7.619853024160527e-23}, {18});
  check_values(op("exp", {weight({1}, cycle({-95}))}), {5.5210822770285325e-42}, {1});
}

TEST(Elementwise, DefaultCoefficients) {
  const Value x = input({257}, uniform(-4, 4));
  check({op("elu", {x}), op("leakyRelu", {x}), op("linear", {x})}, {4});
  check({op("hardSigmoid", {x})}, {.of_scale = 0x1p-23});  // 0.2 x + 0.5 cancels, which exposes the rounding of 0.2
}

TEST(Elementwise, BinaryWithEachBroadcast) {
  for (const auto& [name, ulps, options] : kBinary) {
    for (const DataType type : types_of(name)) {
      Values outputs;
      for (const auto& [a, b] : kBroadcasts) outputs.push_back(op(name, {input(a, type), weight(b, type)}));
      check(outputs, {ulps});
    }
  }
}

TEST(Elementwise, BinaryOnEachPairOfSpecialValues) {
  for (const auto& [name, ulps, options] : kBinary) {
    for (const DataType type : types_of(name)) {
      const std::vector<Number> values = special_values(type);
      const Value rows = rotating_specials(type);
      const Value column = weight({std::ssize(values), 1}, type, cycle(values));
      const Value whole_rows = weight({std::ssize(values), 67}, type, among(values));
      check({op(name, {rows, column}), op(name, {column, rows}), op(name, {rows, whole_rows})}, {ulps});
    }
  }
}

// These invite shortcuts, such as x * 0 = 0 and pow(x, 0.5) = sqrt(x), which special values refute.
TEST(Elementwise, BinaryWithAConstantScalar) {
  for (const auto& [name, ulps, options] : std::span(kBinary).first(7)) {
    for (const DataType type : {kFloat32, kInt32}) {
      const Value x = input({67}, type, cycle(special_values(type)));
      Values outputs = {op(name, {x, x})};
      for (const double scalar : {0.0, 1.0, -1.0, 2.0, -2.0, 3.0, 0.5, -0.5, kInf, kNan}) {
        outputs.push_back(op(name, {x, constant(scalar, type)}));
        outputs.push_back(op(name, {constant(scalar, type), x}));
      }
      check(outputs, {ulps});
    }
  }
}

TEST(Elementwise, IntegerEdgeCases) {
  const auto integers = [](const std::vector<Number>& values) {
    return weight({std::ssize(values)}, kInt32, cycle(values));
  };
  check_values(integers({7, -7, INT32_MIN, 16777217}) / integers({0, 2, -1, 1}), {0, -3, INT32_MIN, 16777217}, kExact);
  check_values(op("pow", {integers({2, 1, -1, -1, 0, 3, 2}), integers({-1, -5, -3, -2, 0, 4, 31})}),
               {0, 1, -1, 1, 1, 81, INT32_MIN}, kExact);
  check_values(cast(integers({-1, 256, 383}), kUint8), {255, 0, 127}, kExact);
}

TEST(Elementwise, IntegersNeverPassThroughFloats) {
  for (const auto& [type, large] : {std::pair{kInt32, int64_t{1} << 24}, {kInt64, int64_t{1} << 53}}) {
    const Value a = weight({2}, type, cycle({large, large + 1}));
    const Value b = weight({2}, type, cycle({large + 1, large + 2}));
    check_values(op("max", {a, b}), {large + 1, large + 2}, kExact);
    check_values(op("min", {a, b}), {large, large + 1}, kExact);
    check_values(a / b, {0, 0}, kExact);
    check_values(op("argMax", {a}, {{"axis", 0}}), {1}, kExact);
  }
}

TEST(Elementwise, Clamp) {
  const std::vector<Options> bounds = {
      {},
      {{"minValue", 0}, {"maxValue", 6}},
      {{"minValue", -1.7}},
      {{"maxValue", 0.3}},
      {{"minValue", 2}, {"maxValue", 2}},
      {{"minValue", -kInf}, {"maxValue", kInf}},
      {{"minValue", -1e30}, {"maxValue", (int64_t{1} << 53) + 1}},
  };
  for (const DataType type : types_of("clamp")) {
    const Value x = rotating_specials(type);
    Values outputs;
    for (const Options& options : bounds) outputs.push_back(op("clamp", {x}, options));
    outputs.push_back(op("clamp", {x}, {{"minValue", kNan}, {"maxValue", kNan}}));
    check(outputs, kExact);
  }
}

TEST(Elementwise, Where) {
  const Fill truth = among({0, 0, 0, 1, 2, 255});
  for (const DataType type : kDataTypes) {
    const Fill fill = among(special_values(type));
    Values outputs;
    for (const auto& [a, b] : kBroadcasts) {
      outputs.push_back(op("where", {input(a, kUint8, truth), input(b, type, fill), weight(a, type, fill)}));
      outputs.push_back(op("where", {weight(b, kUint8, truth), weight(a, type, fill), input(b, type, fill)}));
    }
    check(outputs, kIdentical);
  }
}

TEST(Elementwise, EveryCast) {
  for (const DataType from : kDataTypes) {
    const Value specials = rotating_specials(from);
    const Value others = weight({257}, from, is_float(from) ? uniform(-300, 300) : typical(from));
    Values outputs;
    for (const DataType to : kDataTypes) outputs.insert(outputs.end(), {cast(specials, to), cast(others, to)});
    check(outputs, kIdentical);
  }
}

TEST(Elementwise, CastsRoundEvenWhenChained) {
  const Value x = weight({4}, cycle({1e-12, 123456.7, 65519, 65520}));
  check_values(cast(cast(x, kFloat16), kFloat32), {0, kInf, 65504, kInf}, kExact);
  check_values(cast(cast(weight({2}, cycle({-0.2, 0.1})), kInt32), kUint8), {0, 0}, kExact);
  for (const DataType outer : kDataTypes) {
    const Value specials = input({67}, outer, cycle(special_values(outer)));
    Values outputs;
    for (const DataType inner : kDataTypes) outputs.push_back(cast(cast(specials, inner), outer));
    check(outputs, kExact);
  }
}

TEST(Elementwise, LargeEnoughForThreads) {
  const Value x = input({3, 130, 257});
  check({x + weight({257}), x * weight({130, 1}), op("greater", {x, weight({3, 1, 1})}), cast(x, kFloat16)}, kExact);
  check({op("tanh", {input({100003})})}, {4});
}

TEST(Elementwise, Chains) {
  const Value x = input({7, 65});
  const Value y = input({65});
  const Value shared = op("tanh", {x * y + weight({7, 1})});
  check_pattern(shared * shared - op("sigmoid", {shared}), kSums);
  check({op("where", {op("lesser", {x, y}), x - y, cast(op("greater", {x, constant(0)}), kFloat32)})}, kExact);

  const Value half = input({7, 65}, kFloat16);
  check({op("relu", {half * weight({65}, kFloat16) + half})}, kHalfChain);

  // Narrow integers wrap after each step, not only the last.
  for (const DataType type : {kInt8, kUint8, kInt32, kUint32}) {
    const Value a = input({130}, type);
    check({(a * weight({130}, type) + a) / constant(3, type), op("greater", {a + a, a})}, kExact);
  }
}

TEST(Elementwise, ChainsLongerAndWiderThanOneExpression) {
  Value deep = input({3, 33}, whole(-3, 3));
  for (int i = 0; i < 100; ++i) deep = op("abs", {deep - weight({33}, whole(-3, 3))});
  check({deep}, kExact);

  // Every term is still needed when the last is computed.
  Values terms = {input({97}, whole(-3, 3))};
  for (int i = 0; i < 40; ++i) terms.push_back(terms.back() + constant(i));
  Value wide = terms.back();
  for (const Value& term : terms) wide = term - wide;
  check({wide}, kExact);
}

}  // namespace
}  // namespace weft::differential
