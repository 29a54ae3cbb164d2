// Casts, also to and from the types that WebNN lacks.
#include "formats/onnx/converters/converters.h"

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

/// Keeps the low half of a 32-bit integer, with that half's sign if the type has one.
Value wrap_to_16_bits(Node& n, const Value& x) { return n.call_with("div", n.call_with("mul", x, 1 << 16), 1 << 16); }

/// Dequantizing is all that can be done with a 4-bit tensor.
Value unpack_nibbles(Node& n, const Value& x) {
  const Extents ones(x.rank(), 1);
  const Value scale = n.reshape(n.scalar(DataType::kFloat32, 1), to_shape(ones));
  return n.call("dequantizeLinear", {x, scale, n.constant(Tensor::zeros(x.type, ones))});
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
  if (is_packed(type.storage)) fail(ErrorCode::kNotSupported, "a cast to {} is not supported", type.storage);

  Value x = typed(source, {{source.type}});
  if (is_packed(x.type)) x = n.cast(unpack_nibbles(n, x), is_float(type.storage) ? type.storage : DataType::kInt32);
  if (type.emulates == Emulated::kDouble) require_exact_as_float(n, x);
  x = type.is_bool ? n.call_with("notEqual", x, 0) : n.cast(x, type.storage);
  if (type.emulates == Emulated::kBfloat16) x = round_to_bfloat16(n, x);
  if (is_integer(type.emulates)) x = wrap_to_16_bits(n, x);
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
