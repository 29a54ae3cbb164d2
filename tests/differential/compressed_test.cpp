// Products and look-ups whose weights are large enough to stay in fewer bits than float32.
#include "differential/harness.h"

namespace weft::differential {
namespace {

/// For the lone row's kernel, for a few rows, and for more than fit one block.
constexpr std::array<int64_t, 3> kRowCounts = {1, 7, 50};

Fill any_code(DataType type) { return type == kInt4 ? whole(-8, 7) : type == kUint4 ? whole(0, 15) : typical(type); }

Value dequantized(const Value& codes, DataType type, const Shape& blocks, const Fill& zero_points = {},
                  DataType real = kFloat32) {
  return op("dequantizeLinear", {codes, weight(blocks, real, uniform(0.001, 0.004)),
                                 weight(blocks, type, zero_points ? zero_points : any_code(type))});
}

Value quantized_weights(const Shape& shape, DataType type, const Shape& blocks, const Fill& zero_points = {},
                        DataType real = kFloat32) {
  return dequantized(weight(shape, type, any_code(type)), type, blocks, zero_points, real);
}

TEST(QuantizedWeights, EachTypeByRowsAndByColumns) {
  for (const DataType type : {kInt4, kUint4, kInt8, kUint8}) {
    const Value by_rows = quantized_weights({520, 67}, type, {13, 67});
    const Value by_columns = transpose(quantized_weights({83, 416}, type, {83, 13}), {1, 0});
    for (const int64_t rows : kRowCounts) {
      check(
          {op("relu", {matmul(input({rows, 520}), by_rows) + weight({67})}), matmul(input({1, rows, 416}), by_columns)},
          kSums);
    }
  }
}

TEST(QuantizedWeights, ScalesOfEveryExtent) {
  const Value x = input({1, 264});
  // The last three suit no kernel: their blocks are no whole words, or run across the columns.
  for (const Shape& blocks : std::vector<Shape>{{1, 1}, {1, 130}, {33, 1}, {44, 130}, {264, 1}, {33, 13}}) {
    check({matmul(x, quantized_weights({264, 130}, kInt4, blocks)) * weight({130})}, kSums);
  }
}

TEST(QuantizedWeights, AnInfinityMeetsEachWeightAsWritten) {
  const Value x = input({1, 256}, planted(uniform(-1, 1), 77, kInf));
  check({matmul(x, quantized_weights({256, 130}, kUint4, {8, 130}))}, kSums);
}

TEST(QuantizedWeights, WithFloat16Scales) {
  check({matmul(input({3, 256}, kFloat16), quantized_weights({256, 130}, kUint4, {8, 130}, {}, kFloat16))}, kHalfChain);
}

TEST(HalfWeights, ProductsAndConvolutions) {
  const Value weights = weight({530, 131}, kFloat16, planted(uniform(-0.1, 0.1), 300, kInf));
  for (const int64_t rows : kRowCounts) check({matmul(input({rows, 530}, kFloat16), weights)}, kHalfChain);
  for (const int64_t side : {3, 17}) {
    check({op("conv2d", {input({1, 80, side, side}, kFloat16), weight({100, 40, 3, 3}, kFloat16)},
              {{"groups", 2}, {"strides", Shape{2, 2}}})},
          kHalfChain);
  }
}

TEST(HalfWeights, AnExplicitCastBetweenOperatorsStillRounds) {
  const Value large = input({2}, cycle({65519, 65520}));
  check_values(cast(op("neg", {cast(large, kFloat16)}), kFloat32), {-65504, -kInf}, kExact);
}

TEST(Tables, RowsAreGatheredBeforeTheyAreExpanded) {
  const Value indices = input({2, 3}, kInt32, cycle({0, 299, -1, 17, 1000, -300}));
  for (const Value& table :
       {cast(weight({300, 128}, kFloat16), kFloat32), quantized_weights({300, 128}, kUint4, {300, 4}),
        quantized_weights({300, 128}, kInt8, {1, 128}), quantized_weights({300, 128}, kInt8, {30, 1}),
        quantized_weights({300, 127}, kInt4, {300, 1})}) {
    check({op("gather", {table, indices})}, kExact);
  }
}

TEST(ByteProducts, EachSignWithAndWithoutZeroPoints) {
  for (const DataType left : {kInt8, kUint8}) {
    for (const DataType right : {kInt8, kUint8}) {
      for (const Fill& zero_points : {cycle({right == kInt8 ? 0 : 128}), typical(right)}) {
        const Value b = quantized_weights({260, 147}, right, {1, 147}, zero_points);
        Values outputs;
        for (const int64_t rows : {1, 13}) {
          const Value a = dequantized(input({rows == 1 ? 1 : 2, rows, 260}, left), left, {1, 1, 1});
          outputs.push_back(op("relu", {matmul(a, b) + weight({147})}));
        }
        check(outputs, kSums);
      }
    }
  }
}

Value centered(const Value& codes, DataType type) {
  return op("dequantizeLinear", {codes, weight({1, 1}, cycle({1})), weight({1, 1}, type, cycle({0}))});
}

TEST(ByteProducts, TheLargestPairsDoNotSaturate) {
  const Value a = centered(input({2, 256}, kUint8, cycle({255})), kUint8);
  check({matmul(a, centered(weight({256, 128}, kInt8, cycle({127, -128})), kInt8))}, kExact);
}

TEST(ByteProducts, PiecesAreJoinedOnlyIfTheyTileTheDepth) {
  const Value a = centered(input({3, 600}, kUint8), kUint8);
  const Value b = centered(weight({600, 60}, kInt8), kInt8);
  const auto piece = [&](int64_t in_a, int64_t in_b, int64_t size) {
    return cast(matmul(slice(a, {0, in_a}, {3, size}), slice(b, {in_b, 0}, {size, 60})), kInt32);
  };
  for (const Value& sum : {piece(0, 0, 300) + piece(300, 300, 300), piece(0, 300, 300) + piece(300, 0, 300),
                           piece(0, 0, 300) + piece(300, 300, 296), piece(0, 0, 300) + piece(0, 0, 300)}) {
    check({cast(sum, kFloat32), sum}, kExact);
  }
}

}  // namespace
}  // namespace weft::differential
