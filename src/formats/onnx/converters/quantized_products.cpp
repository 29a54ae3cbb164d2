// Products of quantized tensors. Each is spelled as a float product between dequantizeLinear and quantizeLinear.
#include <cstdint>
#include <utility>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/converters/quantization.h"

namespace weft::onnx {
namespace {

// In a matrix product, a vector of scales or zero points is for the rows of A, or the columns of B.
constexpr int64_t kRowAxis = -2;
constexpr int64_t kColumnAxis = -1;

/// Bytes less their zero point, as float32.
struct Integers {
  Value values;
  int64_t largest;  ///< Of the magnitudes that there can be.
};

Integers integers_of(Node& n, const Value& x, const std::optional<Value>& zero_point, int64_t axis) {
  if (byte_size(x.type) != 1) fail("an operand is {}, but must be int8 or uint8", x.type);
  const bool is_centered =
      !zero_point || (zero_point->elements && *zero_point->elements == Shape(zero_point->elements->size(), 0));
  return {centered(n, x, zero_point, axis), x.type == DataType::kInt8 && is_centered ? 128 : 255};
}

/// The int32 product. Sums are exact in float32 up to 2^24, so longer ones are made in pieces that stay below that.
Value exact_product(Node& n, const Integers& a, const Integers& b) {
  constexpr int64_t kMaxSeparatePieces = 64;
  const int64_t piece = (int64_t{1} << 24) / (a.largest * b.largest);
  const auto product = [&](const Value& x, const Value& y) {
    return n.cast(n.call("matmul", {x, y}), DataType::kInt32);
  };
  return as_matrices(n, a.values, b.values, [&](const Value& left, const Value& right) {
    const int columns = left.rank() - 1;
    const int rows = right.rank() - 2;
    const Dim& depth = left.shape[columns];
    n.require(right.shape[rows], Relation::kEquals, depth, "the row count of the second operand");
    const Dim count = max(ceil_div(depth, piece), 1);
    if (const int64_t pieces = count.constant().value_or(INT64_MAX); pieces <= kMaxSeparatePieces) {
      std::optional<Value> sum;
      for (int64_t i = 0; i < pieces; ++i) {
        const Dim start = floor_div(depth * i, pieces);
        const Dim size = floor_div(depth * (i + 1), pieces) - start;
        const Value term = product(part_of(n, left, columns, start, size), part_of(n, right, rows, start, size));
        sum = sum ? n.call("add", {sum, term}) : term;
      }
      return *sum;
    }
    // The pieces become a batch.
    const auto in_pieces = [&](const Value& x, int axis) {
      Shape shape = x.shape;
      shape[axis] = piece;
      shape.insert(shape.begin() + axis, count);
      return n.reshape(padded_to(n, x, axis, count * piece), shape);
    };
    const Axes pieces_first = concatenated(axis_range(0, columns - 1), {columns, columns - 1, columns + 1});
    const Value terms = product(permuted(n, in_pieces(left, columns), pieces_first), in_pieces(right, rows));
    return n.call("reduceSum", {terms}, {{"axes", Shape{terms.rank() - 3}}});
  });
}

Value matmul_integer(Node& n) {
  return exact_product(n, integers_of(n, n.input(0), n.optional_input(2), kRowAxis),
                       integers_of(n, n.input(1), n.optional_input(3), kColumnAxis));
}

/// A float convolution may take Winograd's way, whose sums are not exact. So one only lays the windows out, with a
/// filter that picks each tap, and a matrix product does the sums.
Value conv_integer(Node& n) {
  const Integers x = integers_of(n, n.input(0), n.optional_input(2), 1);
  const Integers filter = integers_of(n, n.input(1), n.optional_input(3), 0);
  const int rank = x.values.rank();
  check_rank(x.values, {.min = 3}, "the input");
  check_rank(filter.values, {rank, rank}, "the filter");
  const Axes spatial = axis_range(2, rank);
  const Shape& in = x.values.shape;
  const Shape& kernel = filter.values.shape;
  const Dim groups = n.integer("group", 1);
  const Dim per_group = floor_div(kernel[0], groups);
  n.require(in[1], Relation::kEquals, kernel[1] * groups, "the number of input channels");
  n.require(kernel[0], Relation::kEquals, per_group * groups, "the number of output channels");

  const Dim taps = count_between(kernel, 2, rank);
  const Value is_tap = n.call("equal", {n.reshape(count_up(n, taps), {taps, 1}), count_up(n, taps)});
  const Value copies = n.expand(n.cast(is_tap, DataType::kFloat32), {groups, taps, taps});
  const Value picker = n.reshape(copies, concatenated({groups * taps, 1}, pick(kernel, spatial)));
  // With as many channels as groups, each plane is convolved on its own.
  const Value planes = n.reshape(x.values, concatenated({in[0] * kernel[1], groups}, pick(in, spatial)));
  const Value windows = n.call("roundEven", {convolve(n, planes, picker, std::nullopt)});

  const Shape out = pick(windows.shape, spatial);
  const Dim depth = kernel[1] * taps;
  const Value sums = exact_product(n, {n.reshape(filter.values, {groups, per_group, depth}), filter.largest},
                                   {n.reshape(windows, {in[0], groups, depth, element_count(out)}), x.largest});
  return n.reshape(sums, concatenated({in[0], kernel[0]}, out));
}

/// The scale and the zero point in inputs `first` and `first` + 1.
Quantization quantization_at(Node& n, size_t first, int64_t axis) {
  return {widened(n, n.input(first)), n.optional_input(first + 1), axis};
}

Value qlinear_matmul(Node& n) {
  const Value product = multiply_matrices(n, dequantize(n, n.input(0), quantization_at(n, 1, kRowAxis)),
                                          dequantize(n, n.input(3), quantization_at(n, 4, kColumnAxis)));
  return quantize(n, product, quantization_at(n, 6, kRowAxis), type_of(n.input(7)));
}

Value qlinear_conv(Node& n) {
  const Quantization input = quantization_at(n, 1, 1);
  const Quantization filter = quantization_at(n, 4, 0);
  std::optional<Value> bias = n.optional_input(8);
  if (bias) bias = dequantize(n, *bias, {n.call("mul", {input.scale, filter.scale})});
  const Value y = convolve(n, dequantize(n, n.input(0), input), dequantize(n, n.input(3), filter), bias);
  return quantize(n, y, quantization_at(n, 6, 1), type_of(n.input(7)));
}

Value scaled_product(Node& n, const Value& a, const Quantization& of_a, const Quantization& of_b,
                     const std::optional<Value>& bias) {
  const Value sums = exact_product(n, integers_of(n, a, of_a.zero_point, kRowAxis),
                                   integers_of(n, n.input(1), of_b.zero_point, kColumnAxis));
  const Value scale = n.call("mul", {widened(n, of_a.scale), widened(n, of_b.scale)});
  const Value y = n.call("mul", {n.cast(sums, DataType::kFloat32), scale});
  return n.cast(bias ? n.call("add", {y, widened(n, *bias)}) : y, of_b.scale.type);
}

Value matmul_integer_to_float(Node& n) {
  return scaled_product(n, n.input(0), {n.input(2), n.optional_input(4)}, {n.input(3), n.optional_input(5)},
                        n.optional_input(6));
}

Value dynamic_quantize_matmul(Node& n) {
  const Values a = quantize_to_range(n, n.input(0));
  return scaled_product(n, a[0], {a[1], a[2]}, {n.input(2), n.optional_input(3)}, n.optional_input(4));
}

/// `count` numbers of `bits` bits from each of `rows` rows of bytes. A constant keeps its memory where it can.
Value narrow_integers(Node& n, const Value& bytes, int64_t bits, const Dim& rows, const Dim& count) {
  if (bytes.type != DataType::kUint8) fail("packed numbers are {}, but must be uint8", bytes.type);
  const int64_t per_byte = 8 / bits;
  const Dim row_bytes = ceil_div(count, per_byte);
  n.require(element_count(bytes.shape), Relation::kEquals, rows * row_bytes, "the number of packed bytes");
  const DataType type = bits == 8 ? DataType::kUint8 : DataType::kUint4;
  if (bytes.constant && bits >= 4 && row_bytes * per_byte == count) {
    return n.constant({type, evaluate({rows, count}, {}), bytes.constant->memory()});
  }
  const Value digits =
      to_digits(n, n.cast(n.reshape(bytes, {rows, row_bytes}), DataType::kUint32), 1 << bits, per_byte);
  return quantize(n, n.cast(part_of(n, digits, 1, 0, count), DataType::kFloat32), {n.scalar(DataType::kFloat32, 1)},
                  {{type}});
}

Value matmul_n_bits(Node& n) {
  n.ignore("accuracy_level");  // it allows less accuracy, but doesn't ask for it
  n.expect("weight_prepacked", 0);
  refuse_input(n, 4, "g_idx");
  const int64_t bits = n.integer("bits", 4);
  if (bits != 2 && bits != 4 && bits != 8)
    fail(ErrorCode::kNotSupported, "bits = {} is not supported; 2, 4 and 8 are", bits);
  const Dim depth = positive_attribute(n, "K");
  const Dim columns = positive_attribute(n, "N");
  const int64_t block_size = positive_attribute(n, "block_size");
  const Dim blocks = ceil_div(depth, block_size);
  const Value codes = narrow_integers(n, n.input(1), bits, columns, blocks * block_size);

  Quantization quantization = {n.reshape(n.input(2), {columns, blocks}), n.optional_input(3), 1, block_size};
  std::optional<Value> offsets;  // zero points that need not be whole
  if (!quantization.zero_point) {
    quantization.zero_point = n.scalar(codes.type, 1 << (bits - 1));
  } else if (is_float(quantization.zero_point->type)) {
    offsets =
        n.call("mul", {n.reshape(*std::exchange(quantization.zero_point, {}), {columns, blocks}), quantization.scale});
  } else {
    quantization.zero_point = narrow_integers(n, *quantization.zero_point, bits, columns, blocks);
  }
  Value weights = dequantize(n, codes, quantization);
  if (offsets) {
    const Value in_blocks = n.reshape(weights, {columns, blocks, block_size});
    weights = n.reshape(n.call("sub", {in_blocks, n.reshape(*offsets, {columns, blocks, 1})}), weights.shape);
  }
  const Value y = multiply_matrices(n, n.input(0), transposed(n, part_of(n, weights, 1, 0, depth)));
  return n.optional_input(5) ? n.call("add", {y, n.input(5)}) : y;
}

}  // namespace

Converters quantized_product_converters() {
  return {
      {"ConvInteger", conv_integer},
      {"MatMulInteger", matmul_integer},
      {"QLinearConv", qlinear_conv},
      {"QLinearMatMul", qlinear_matmul},
      {"com.microsoft.DynamicQuantizeMatMul", dynamic_quantize_matmul},
      {"com.microsoft.MatMulIntegerToFloat", matmul_integer_to_float},
      {"com.microsoft.MatMulNBits", matmul_n_bits},
  };
}

}  // namespace weft::onnx
