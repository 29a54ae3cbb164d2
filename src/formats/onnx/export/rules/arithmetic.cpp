// Division, remainders and bits. Where ONNX leaves a result undefined, these give the one that weftnn does.
#include "formats/onnx/export/step.h"

namespace weft::onnx::exporter {
namespace {

Value divide(const Step& s) {
  return is_float(s.result().type) ? s.input(0) / s.input(1) : total_quotient(s.input(0), s.input(1));
}

Value modulus_truncate(const Step& s) {
  if (is_float(s.result().type)) return node("Mod", s.inputs(), {{"fmod", 1}});
  const Value divisor = safe_divisor(s.input(1));
  return s.input(0) - s.input(0) / divisor * divisor;
}

Value modulus_floor(const Step& s) {
  if (!is_float(s.result().type)) return node("Mod", {s.input(0), safe_divisor(s.input(1))});
  const Value b = s.input(1);
  const Value remainder = modulus_truncate(s);
  const Value zero = like(b, 0);
  const Value is_negative = test("Less", {b, zero});
  const Value moved = where(test("Xor", {test("Less", {remainder, zero}), is_negative}), remainder + b, remainder);
  return where(test("Equal", {remainder, zero}), where(is_negative, like(b, -0.0), zero), moved);
}

/// BitShift takes unsigned types, and distances below their width. Any other shifts every bit out.
Value shift_bits(const Step& s, const Value& x, const char* direction) {
  const int64_t width = 8 * byte_size(s.result().type);
  const Element type = width == 8 ? Element::kUint8 : (width == 32 ? Element::kUint32 : Element::kUint64);
  const Value bits = cast(x, type);
  const Value distance = cast(s.input(1), type);
  const auto by = [&](const Value& amount) { return node("BitShift", {bits, amount}, {{"direction", direction}}); };
  if (is_constant_where(s.input(1), [&](Number n) { return n.as<int64_t>() >= 0 && n.as<int64_t>() < width; })) {
    return cast(by(distance), x.type);
  }
  const Value fits = cast(test("Less", {distance, like(distance, width)}), type);
  return cast(by(distance * fits) * fits, x.type);
}

Value shift_right(const Step& s) {
  const Value x = s.input();
  if (!kSignedTypes.contains(s.result().type)) return shift_bits(s, x, "RIGHT");
  // Inverting a negative number before and after makes ones come in.
  const Value sign = node("Neg", {cast(test("Less", {x, like(x, 0)}), x.type)});
  return node("BitwiseXor", {shift_bits(s, node("BitwiseXor", {x, sign}), "RIGHT"), sign});
}

/// Between integers of one width, a Cast keeps the bits.
Results bit_cast(const Step& s) {
  const Value x = s.input();
  const Element type = element_of(s.result().type);
  if (is_float(storage_of(x.type)) == is_float(s.result().type)) return x;
  s.writer.require_opset(26);
  return s.writer.add("BitCast", {x}, {type}, {{"to", static_cast<int64_t>(type)}});
}

}  // namespace

Rules arithmetic_rules() {
  return {
      {"div", divide},
      {"modulusFloor", modulus_floor},
      {"modulusTruncate", modulus_truncate},
      {"bitwiseAnd", same_as("BitwiseAnd")},
      {"bitwiseOr", same_as("BitwiseOr")},
      {"bitwiseXor", same_as("BitwiseXor")},
      {"shiftLeft", [](const Step& s) { return shift_bits(s, s.input(), "LEFT"); }},
      {"shiftRight", shift_right},
      {"bitCast", bit_cast},
  };
}

}  // namespace weft::onnx::exporter
