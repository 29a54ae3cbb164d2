// Casts, also to and from the types that WebNN lacks.
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/quantization.h"

namespace weft::onnx {
namespace {

/// Rounds float32 to bfloat16's 8 significant bits, with ties to even.
Value round_to_bfloat16(Node& n, const Value& x) {
  const auto scaled = [&](const Value& value, double factor) { return n.call_with("mul", value, factor); };
  // Veltkamp's splitting. It overflows for the largest numbers, so they are scaled down for it.
  const auto split = [&](const Value& value) {
    const Value spread = scaled(value, 0x1p16 + 1);
    return n.call("sub", {spread, n.call("sub", {spread, value})});
  };
  const Value large = n.call("where", {n.call("isInfinite", {x}), x, scaled(split(scaled(x, 0x1p-32)), 0x1p32)});
  // Subnormal results have a fixed step of 2^-133.
  const Value tiny = scaled(n.call("roundEven", {n.call_with("div", x, 0x1p-133)}), 0x1p-133);
  const Value magnitude = n.call("abs", {x});
  const Value normal = n.call("where", {n.call_with("greater", magnitude, 1), large, split(x)});
  return n.call("where", {n.call_with("lesser", magnitude, 0x1p-126), tiny, normal});
}

/// Keeps the low bits of a 32-bit integer, with their sign if the type has one.
Value wrap_to(Node& n, const Value& x, int bits) {
  const int shift = 1 << (32 - bits);
  return n.call_with("div", n.call_with("mul", x, shift), shift);
}

/// Quantizing is the only way to make a 4-bit tensor.
Value to_four_bits(Node& n, const Value& x, DataType type) {
  const Value whole = n.cast(x, type == DataType::kInt4 ? DataType::kInt32 : DataType::kUint32);
  return quantize(n, n.cast(wrap_to(n, whole, 4), DataType::kFloat32), {n.scalar(DataType::kFloat32, 1)}, {{type}});
}

/// A double holds integers that the float32 in its place would round. Those stop the run. Sizes are taken on trust.
void require_exact_as_float(Node& n, const Value& x) {
  if (is_float(x.type) || byte_size(x.type) == 1 || (x.elements && !x.constant)) return;
  const Value is_rounded = n.call("notEqual", {n.cast(n.cast(x, DataType::kFloat32), x.type), x});
  const Value count = n.call("reduceSum", {n.cast(is_rounded, DataType::kInt64)});
  n.require(n.read_sizes(count)[0], Relation::kEquals, 0,
            "double is computed as float32, and the number of integers that this would round");
}

Value cast_to(Node& n, const InnerType& type) {
  n.ignore("saturate");  // these two apply to float8 only
  n.ignore("round_mode");
  const Value& source = n.input(0);
  const bool is_same = source.type == type.storage && source.emulates == type.emulates;
  if (is_same && (source.is_bool || !type.is_bool)) return typed(source, type);
  if (is_packed(type.storage) && is_float(source.type)) {
    // With so few values to land on, it matters that ONNX leaves the result open for all the others.
    fail(ErrorCode::kNotSupported, "a cast of floats to {} is not supported; QuantizeLinear is", type.storage);
  }

  Value x = typed(source, {{source.type}});
  if (is_packed(x.type)) x = n.cast(centered(n, x), is_float(type.storage) ? type.storage : DataType::kInt32);
  if (is_packed(type.storage)) return to_four_bits(n, x, type.storage);
  if (type.emulates == Emulated::kDouble) require_exact_as_float(n, x);
  x = type.is_bool ? n.call_with("notEqual", x, 0) : n.cast(x, type.storage);
  if (type.emulates == Emulated::kBfloat16) x = round_to_bfloat16(n, x);
  if (is_integer(type.emulates)) x = wrap_to(n, x, 16);
  return typed(x, type);
}

}  // namespace

Converters casting_converters() {
  return {
      {"Cast", [](Node& n) { return cast_to(n, inner_type(n.required<int64_t>("to"))); }},
      {"CastLike", [](Node& n) { return cast_to(n, type_of(n.input(1))); }},
  };
}

}  // namespace weft::onnx
