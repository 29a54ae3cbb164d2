#include "differential/harness.h"

namespace weft::differential {
namespace {

constexpr std::array kQuantizedTypes = {kInt8, kUint8, kInt32, kUint32, kInt4, kUint4};

Value scalars(DataType type, Number value, int rank = 1) { return weight(Shape(rank, 1), type, cycle({value})); }

Value quantize(const std::vector<Number>& values, DataType type, Number zero_point) {
  return op("quantizeLinear",
            {weight({std::ssize(values)}, cycle(values)), scalars(kFloat32, 2), scalars(type, zero_point)});
}

Value dequantize(const Shape& shape, DataType type, const std::vector<Number>& values, Number zero_point = 0) {
  const int rank = static_cast<int>(shape.size());
  return op("dequantizeLinear",
            {weight(shape, type, cycle(values)), scalars(kFloat32, 1, rank), scalars(type, zero_point, rank)});
}

TEST(Quantize, RoundsTiesToEvenBeforeTheZeroPointAndSaturates) {
  const std::vector<Number> x = {1, 3, 5, -1, -3, 0x1p30, -0x1p30, kInf, kNan};
  check_values(quantize(x, kInt8, 1), {1, 3, 3, 1, -1, 127, -128, 127, 1}, kExact);
  check_values(quantize(x, kUint8, 3), {3, 5, 5, 3, 1, 255, 0, 255, 3}, kExact);
  check_values(quantize(x, kInt4, -7), {-7, -5, -5, -7, -8, 7, -8, 7, -7}, kExact);
  check_values(quantize(x, kUint4, 9), {9, 11, 11, 9, 7, 15, 0, 15, 9}, kExact);
}

TEST(Quantize, ThirtyTwoBitsAreExact) {
  check_values(quantize({2, 4, -0x1p32, -0x1p40}, kInt32, INT32_MAX - 1), {INT32_MAX, INT32_MAX, -2, INT32_MIN},
               kExact);
  check_values(quantize({-2, -0x1p32, 0x1p40}, kUint32, UINT32_MAX), {UINT32_MAX - 1, INT32_MAX, UINT32_MAX}, kExact);
  check_values(dequantize({2}, kInt32, {INT32_MAX, INT32_MIN}, INT32_MAX - 1), {1, -0x1p32}, kExact);
  check_values(dequantize({2}, kUint32, {UINT32_MAX - 3, 0}, UINT32_MAX), {-3, -0x1p32}, kExact);
}

TEST(Quantize, PerTensorPerAxisAndBlockwise) {
  for (const DataType real : {kFloat32, kFloat16}) {
    for (const DataType type : kQuantizedTypes) {
      const Fill fill = is_packed(type) ? whole(type == kInt4 ? -8 : 0, type == kInt4 ? 7 : 15) : typical(type);
      Values outputs;
      for (const Shape& blocks : std::vector<Shape>{{1, 1, 1}, {1, 9, 1}, {3, 9, 35}, {3, 1, 5}, {1, 3, 7}}) {
        const Value scale = weight(blocks, real, uniform(0.002, 0.2));
        const Value zero_point = weight(blocks, type, fill);
        outputs.push_back(op("quantizeLinear", {input({3, 9, 35}, real), scale, zero_point}));
        outputs.push_back(op("dequantizeLinear", {weight({3, 9, 35}, type, fill), scale, zero_point}));
      }
      check(outputs, {.ulps = byte_size(type) == 4 ? 2.0 : 0.0});  // 32 bits round once on their way to a float
    }
  }
}

TEST(Quantize, ScalarsAndBlocksOnEveryAxis) {
  for (const auto& [shape, blocks] : {std::pair{Shape{}, Shape{}}, {Shape(8, 4), Shape(8, 2)}}) {
    const Value scale = weight(blocks, uniform(0.1, 0.2));
    const Value zero_point = weight(blocks, kInt4, whole(-3, 3));
    const Value quantized = op("quantizeLinear", {input(shape), scale, zero_point});
    check({quantized, op("dequantizeLinear", {quantized, scale, zero_point})}, kExact);
  }
}

TEST(Quantize, NamedSizes) {
  const Dim n = Dim::named("n");
  const Dim blocks = Dim::named("blocks");
  const Value scale = input({blocks, 1}, uniform(0.1, 0.2));
  const Value zero_point = input({blocks, 1}, kUint4, whole(0, 15));
  check({op("quantizeLinear", {input({n, 3}), scale, zero_point}),
         op("dequantizeLinear", {input({n, 3}, kUint4, whole(0, 15)), scale, zero_point})},
        kExact,
        {{{"n", 15}, {"blocks", 3}}, {{"n", 4}, {"blocks", 4}}, {{"n", 1}, {"blocks", 1}}, {{"n", 0}, {"blocks", 1}}});
}

TEST(Dequantize, ProductsOfBytesDoNotSaturate) {
  check_values(matmul(dequantize({1, 2}, kUint8, {255}), dequantize({2, 1}, kInt8, {127})), {64770}, kExact);
}

}  // namespace
}  // namespace weft::differential
