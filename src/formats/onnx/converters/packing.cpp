// Numbers that share bytes: Pack, Unpack, and the simpler of GGUF's block formats.
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/quantization.h"

namespace weft::onnx {
namespace {

/// 1, radix, radix², ...
Value place_values(Node& n, DataType type, int64_t radix, int64_t count) {
  std::vector<Number> powers = {1};
  while (std::ssize(powers) < count) powers.emplace_back(powers.back().as<int64_t>() * radix);
  return n.constant(Tensor::of(type, {count}, powers));
}

Shape with_last(Shape shape, const Shape& last) {
  shape.pop_back();
  return concatenated(std::move(shape), last);
}

/// The inverse of to_digits. Missing digits at the end are 0.
Value from_digits(Node& n, const Value& x, int64_t radix, int64_t count) {
  if (count == 1) return x;
  const Dim numbers = ceil_div(x.shape.back(), count);
  const Value digits = n.reshape(padded_to(n, x, x.rank() - 1, numbers * count), with_last(x.shape, {numbers, count}));
  return n.call("reduceSum", {n.call("mul", {digits, place_values(n, x.type, radix, count)})},
                {{"axes", Shape{x.rank()}}});
}

/// Each `group` digits make a code of `width` bits, and the codes follow each other in a stream of words.
struct Packing {
  int64_t radix = 0, group = 1, width = 0;

  /// The stream is handled in the largest pieces that neither a code nor a word cuts.
  [[nodiscard]] int64_t piece_bits() const { return std::gcd(width, int64_t{8}); }
  [[nodiscard]] int64_t piece_radix() const { return int64_t{1} << piece_bits(); }
  [[nodiscard]] DataType working_type() const { return width <= 32 ? DataType::kUint32 : DataType::kInt64; }
};

Packing read_packing(Node& n) {
  if (const std::optional<int64_t> bits = n.attribute<int64_t>("bits")) {
    if (*bits < 1 || *bits > 8) fail("bits is {}, but must be 1 to 8", *bits);
    return {.radix = int64_t{1} << *bits, .width = *bits};
  }
  const auto radix = n.required<int64_t>("radix");
  if (radix < 2 || radix > 256) fail("the radix is {}, but must be 2 to 256", radix);
  const int64_t group = positive_attribute(n, "group_size");
  int64_t codes = 1;
  for (int64_t i = 0; i < group; ++i) {
    if (__builtin_mul_overflow(codes, radix, &codes)) fail("{} digits of radix {} don't fit in int64", group, radix);
  }
  return {radix, group, static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(codes - 1)))};
}

int64_t word_bits(DataType type) {
  if (type != DataType::kUint8 && type != DataType::kUint32)
    fail("the words are {}, but must be uint8 or uint32", type);
  return 8 * byte_size(type);
}

/// The order that moves the attribute `axis` to the end.
Axes packed_axis_last(Node& n) {
  const int rank = n.input(0).rank();
  const int axis = normalize_axis(n.integer("axis", -1), rank);
  return concatenated(other_axes({axis}, rank), {axis});
}

Value pack_codes(Node& n) {
  constexpr int64_t kUint8Code = 2;
  const Packing p = read_packing(n);
  const DataType word = element_type(n.integer("output_type", kUint8Code)).storage;
  const Axes order = packed_axis_last(n);
  const Value codes = from_digits(n, n.cast(permuted(n, n.input(0), order), p.working_type()), p.radix, p.group);
  const Value stream = to_digits(n, codes, p.piece_radix(), p.width / p.piece_bits());
  const Value words = from_digits(n, stream, p.piece_radix(), word_bits(word) / p.piece_bits());
  return permuted(n, n.cast(words, word), inverse(order));
}

Value unpack_codes(Node& n) {
  const Packing p = read_packing(n);
  const Axes order = packed_axis_last(n);
  const Value words = permuted(n, n.input(0), order);
  const int64_t bits = word_bits(words.type);
  check_rank(n.input(1), {0, 0}, "the count");
  const Dim count = n.sizes_input(1)[0];
  n.require(count, Relation::kAtLeast, 0, "the count");
  n.require(words.shape.back(), Relation::kEquals, ceil_div(ceil_div(count, p.group) * p.width, bits),
            "the number of words");
  const Value stream = to_digits(n, n.cast(words, p.working_type()), p.piece_radix(), bits / p.piece_bits());
  const Value digits =
      to_digits(n, from_digits(n, stream, p.piece_radix(), p.width / p.piece_bits()), p.radix, p.group);
  return permuted(n, n.cast(part_of(n, digits, digits.rank() - 1, 0, count), DataType::kUint8), inverse(order));
}

/// Reads GGUF's blocks, a field at a time. Every value has a row for each block.
class BlockReader {
 public:
  BlockReader(Node& n, const Dim& blocks, int64_t block_bytes)
      : n_(n), bytes_(n.reshape(conformed(n, n.input(0), {blocks * block_bytes}, "x"), {blocks, block_bytes})) {}

  Value bytes(int64_t count) {
    return n_.cast(part_of(n_, bytes_, 1, std::exchange(offset_, offset_ + count), count), DataType::kUint32);
  }

  /// A float16, through a table of them all.
  Value half() {
    Tensor all(DataType::kFloat16, {1 << 16});
    std::iota(all.elements<uint16_t>().begin(), all.elements<uint16_t>().end(), uint16_t{0});
    return widened(n_, looked_up(n_, n_.constant(all), from_digits(n_, bytes(2), 256, 2)));
  }

  /// Codes of `bits` bits from `runs` runs of `length` bytes. A run gives the lowest code of each byte, then the next.
  Value planes(int bits, int64_t runs, int64_t length) {
    const Dim& blocks = bytes_.shape[0];
    const int64_t per_byte = 8 / bits;
    const Value codes = to_digits(n_, bytes(runs * length), 1 << bits, per_byte);
    return n_.reshape(transposed(n_, n_.reshape(codes, {blocks, runs, length, per_byte})),
                      {blocks, runs * length * per_byte});
  }

  Value nibbles() { return planes(4, 1, 16); }

  Value five_bit_codes() {
    const Value fifth_bits = to_digits(n_, bytes(4), 2, 8);
    return n_.call("add", {n_.call_with("mul", fifth_bits, 16), nibbles()});
  }

 private:
  Node& n_;
  Value bytes_;
  int64_t offset_ = 0;
};

/// What each of `codes`, which are below `count`, stands for.
template <typename Meaning>
Value decoded_by(Node& n, const Value& codes, int count, Meaning meaning) {
  Tensor table(DataType::kFloat32, {count});
  for (int code = 0; code < count; ++code) table.set(code, meaning(code));
  return looked_up(n, n.constant(table), codes);
}

/// 16 groups of 16 numbers. Each group has a multiple of the block's scale, and one of its offset.
Value decode_q2_k(Node& n, const Dim& blocks) {
  BlockReader block(n, blocks, 84);
  const auto in_groups = [&](const Value& x, int size) {
    return n.reshape(n.cast(x, DataType::kFloat32), {blocks, 16, size});
  };
  const Value multiples = block.planes(4, 1, 16);
  const Value codes = in_groups(block.planes(2, 2, 32), 16);
  const Value scales = n.call("mul", {block.half(), n.cast(part_of(n, multiples, 1, 0, 16), DataType::kFloat32)});
  const Value offsets = n.call("mul", {block.half(), n.cast(part_of(n, multiples, 1, 16, 16), DataType::kFloat32)});
  return n.call("sub", {n.call("mul", {in_groups(scales, 1), codes}), in_groups(offsets, 1)});
}

Value decode_blocks(Node& n, std::string_view format, const Dim& numbers) {
  static constexpr std::array kLevels = {-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113};
  static constexpr std::array kTwiceFloat4 = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  if (format == "q2_k") return decode_q2_k(n, floor_div(numbers, 256));
  const Dim blocks = floor_div(numbers, 32);
  if (format == "mxfp4") {
    BlockReader block(n, blocks, 17);
    const Value scale =
        decoded_by(n, block.bytes(1), 256, [](int exponent) { return std::ldexp(0.5, exponent - 127); });
    return n.call("mul", {scale, decoded_by(n, block.nibbles(), 16, [](int code) { return kTwiceFloat4[code]; })});
  }
  if (format == "iq4_nl") {
    BlockReader block(n, blocks, 18);
    const Value scale = block.half();
    return n.call("mul", {scale, decoded_by(n, block.nibbles(), 16, [](int code) { return kLevels[code]; })});
  }
  if (format == "q8_0") {
    BlockReader block(n, blocks, 34);
    const Value scale = block.half();
    return n.call("mul",
                  {scale, decoded_by(n, block.bytes(32), 256, [](int code) { return static_cast<int8_t>(code); })});
  }
  // q4_0, q4_1, q5_0 and q5_1: the number of bits, and whether there is an offset.
  const int bits = format[1] - '0';
  const bool has_offset = format.ends_with('1');
  BlockReader block(n, blocks, (has_offset ? 4 : 2) + (4 * bits));
  const Value scale = block.half();
  const std::optional<Value> offset = has_offset ? std::optional(block.half()) : std::nullopt;
  const Value codes = n.cast(bits == 4 ? block.nibbles() : block.five_bit_codes(), DataType::kFloat32);
  return offset ? n.call("add", {n.call("mul", {scale, codes}), offset})
                : n.call("mul", {scale, n.call_with("sub", codes, 1 << (bits - 1))});
}

Value dequantize_packed(Node& n) {
  n.required<std::string_view>("format");
  const std::string_view format = n.choice("format", {"gguf:q4_0", "gguf:q4_1", "gguf:q5_0", "gguf:q5_1", "gguf:q8_0",
                                                      "gguf:q2_k", "gguf:iq4_nl", "gguf:mxfp4"});
  const Shape shape = to_shape(n.required<Extents>("shape"));
  const Value y = decode_blocks(n, format.substr(format.find(':') + 1), element_count(shape));
  return n.cast(n.reshape(y, shape), element_type(n.integer("output_dtype", 1)).storage);
}

}  // namespace

Value to_digits(Node& n, const Value& x, int64_t radix, int64_t count) {
  if (count == 1) return x;
  const Value shifted =
      n.call("div", {n.reshape(x, concatenated(x.shape, {1})), place_values(n, x.type, radix, count)});
  const Value digits = n.call("sub", {shifted, n.call_with("mul", n.call_with("div", shifted, radix), radix)});
  return n.reshape(digits, with_last(x.shape, {x.shape.back() * count}));
}

Converters packing_converters() {
  return {{"DequantizePacked", dequantize_packed}, {"Pack", pack_codes}, {"Unpack", unpack_codes}};
}

}  // namespace weft::onnx
