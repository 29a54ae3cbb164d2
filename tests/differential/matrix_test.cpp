// matmul and gemm.
#include "differential/harness.h"

namespace weft::differential {
namespace {

TEST(MatMul, AwkwardSizes) {
  // Each size meets each other once as rows and columns, while the depth runs through them all.
  const size_t count = kAwkwardSizes.size();
  for (size_t i = 0; i < count; ++i) {
    Values outputs;
    for (size_t j = 0; j < count; ++j) {
      const int64_t depth = kAwkwardSizes[(i + 2 * j) % count];
      outputs.push_back(matmul(input({kAwkwardSizes[i], depth}), weight({depth, kAwkwardSizes[j]})));
    }
    check(outputs, kSums);
  }
}

TEST(MatMul, LargeEnoughForThreadsAndCacheBlocks) {
  check({matmul(input({33, 2311}), weight({2311, 97}))}, kSums);
  check({matmul(input({521, 130}), weight({130, 257}))}, kSums);
  check({matmul(input({257, 1031}), weight({1031, 257}))}, kSums);
  check({matmul(input({17, 65}), weight({65, 4099}))}, kSums);
  check({matmul(input({2053, 31}), weight({31, 3}))}, kSums);
}

TEST(MatMul, OneRowOrColumn) {
  check({matmul(input({1, 2311}), weight({2311, 257}))}, kSums);
  check({matmul(input({1, 513}), transpose(weight({1001, 513}), {1, 0}))}, kSums);
  check({matmul(input({257, 513}), weight({513, 1}))}, kSums);
  check({matmul(input({1, 100003}, whole(-3, 3)), weight({100003, 1}, whole(-3, 3)))}, kExact);
}

TEST(MatMul, ALoneRowTakesTwoPanelsAtOnce) {
  for (const int64_t depth : {7, 521}) {
    Values outputs;
    for (const int64_t columns : {96, 128, 144, 193, 256}) {
      const Value sum = matmul(input({1, depth}), weight({depth, columns})) + weight({columns});
      outputs.push_back(op("relu", {sum + op("neg", {input({1, columns})})}) * weight({columns}));
    }
    check(outputs, kSums);
    check(outputs, kReduced);
  }
}

TEST(MatMul, BatchesAndBroadcasts) {
  const std::vector<std::pair<Shape, Shape>> batches = {
      {{3}, {3}},       {{3}, {}},        {{}, {3}},           {{3}, {1}},   {{2, 3}, {3}},
      {{2, 1}, {1, 3}}, {{2, 3}, {2, 1}}, {{2, 1, 3}, {2, 1}}, {{37}, {37}},
  };
  for (const DataType type : types_of("matmul")) {
    for (const auto& [a, b] : batches) {
      const Value right = weight(concatenated(b, {17, 33}), type);
      check(
          {matmul(input(concatenated(a, {7, 17}), type), right), matmul(input(concatenated(a, {1, 17}), type), right)},
          kSums);
    }
  }
}

TEST(MatMul, ViewsAsOperands) {
  const Values lefts = {
      transpose(input({3, 31, 17}), {0, 2, 1}),
      transpose(input({17, 3, 31}), {1, 0, 2}),
      slice(input({3, 40, 70}), {0, 2, 5}, {3, 34, 62}, {1, 2, 2}),
      op("reverse", {input({3, 17, 31})}),
      op("expand", {input({3, 17, 1})}, {{"newShape", Shape{3, 17, 31}}}),
  };
  const Values rights = {
      transpose(weight({65, 31}), {1, 0}),
      transpose(weight({65, 31, 3}), {2, 1, 0}),
      slice(weight({40, 70}), {9, 5}, {31, 65}),
      op("reverse", {weight({31, 65})}),
      op("expand", {weight({65})}, {{"newShape", Shape{31, 65}}}),
  };
  for (const Value& a : lefts) {
    for (const Value& b : rights) check({matmul(a, b)}, kSums);
  }
}

TEST(MatMul, ConstantsOnEitherSideAndShared) {
  const Value x = input({33, 33});
  const Value w = weight({33, 33});
  check({matmul(w, x), matmul(x, w), matmul(x, transpose(w, {1, 0})), matmul(w, w), matmul(x, x), w}, kSums);
  check({transpose(matmul(x, w), {1, 0})}, kSums);
}

TEST(MatMul, SpecialValuesStayInTheirRowOrColumn) {
  for (const double special : {kNan, kInf}) {
    check({matmul(input({17, 33}, planted(typical(kFloat32), 3 * 33, special)), weight({33, 31})),
           matmul(input({17, 33}), weight({33, 31}, planted(typical(kFloat32), 33 * 31 - 1, special)))},
          kSums);
  }
}

TEST(MatMul, Float16AccumulatesInFloat32) {
  const Value ones = input({1, 5000}, kFloat16, cycle({1}));  // a float16 sum would stop at 2048
  check_values(matmul(ones, weight({5000, 1}, kFloat16, cycle({1}))), {5000}, kExact);
}

TEST(Gemm, Transposes) {
  for (const DataType type : types_of("gemm")) {
    for (const bool flip_a : {false, true}) {
      for (const bool flip_b : {false, true}) {
        const Value a = input(flip_a ? Shape{31, 7} : Shape{7, 31}, type);
        const Value b = weight(flip_b ? Shape{65, 31} : Shape{31, 65}, type);
        check({op("gemm", {a, b}, {{"aTranspose", flip_a}, {"bTranspose", flip_b}})}, kSums);
      }
    }
  }
}

TEST(Gemm, ScalesAndEachBroadcastOfC) {
  for (const DataType type : types_of("gemm")) {
    for (const Shape& c : std::vector<Shape>{{}, {1}, {17}, {1, 17}, {17, 1}, {17, 17}}) {
      const std::vector<std::optional<Value>> operands = {input({17, 33}, type), weight({33, 17}, type),
                                                          weight(c, type)};
      for (const Options& options : std::vector<Options>{{}, {{"alpha", -1.5}, {"beta", 0.25}}, {{"beta", 0}}}) {
        check({op("gemm", operands, options)}, type == kFloat16 ? kHalfChain : kSums);
      }
    }
  }
}

}  // namespace
}  // namespace weft::differential
