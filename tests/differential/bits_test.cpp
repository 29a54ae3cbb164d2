// Remainders, and operators on bits.
#include "differential/harness.h"

namespace weft::differential {
namespace {

Value row(DataType type, const std::vector<Number>& values) { return input({std::ssize(values)}, type, cycle(values)); }

TEST(Bits, EachPairOfSpecialValues) {
  for (const char* name :
       {"modulusFloor", "modulusTruncate", "bitwiseAnd", "bitwiseOr", "bitwiseXor", "shiftLeft", "shiftRight"}) {
    for (const DataType type : types_of(name)) {
      const std::vector<Number> values = concatenated(special_values(type), {3, -7, 8, 31, 32, 63, 64});
      const Value x = input({67}, type, cycle(values));
      const Value column = weight({std::ssize(values), 1}, type, cycle(values));
      check({op(name, {x, column}), op(name, {input({33}, type), constant(5, type)})}, kIdentical);
    }
  }
}

TEST(Bits, KnownValues) {
  const Value a = row(kInt8, {-7, 7, -128, 64});
  check_values(op("modulusFloor", {a, row(kInt8, {3, -3, -1, 0})}), {2, -2, 0, 0}, kExact);
  check_values(op("modulusTruncate", {a, row(kInt8, {3, -3, -1, 0})}), {-1, 1, 0, 0}, kExact);
  check_values(op("shiftRight", {a, row(kInt8, {1, -1, 8, 6})}), {-4, 0, -1, 1}, kExact);
  check_values(op("shiftLeft", {a, row(kInt8, {1, -1, 8, 1})}), {-14, 0, 0, -128}, kExact);
  check_values(op("modulusFloor", {row(kFloat32, {0x1p100, -1, 4}), row(kFloat32, {3, kInf, -2})}), {1, kInf, -0.0},
               kIdentical);
}

TEST(Bits, Casts) {
  const auto as = [](const Value& x, DataType type) { return op("bitCast", {x}, {{"dataType", type}}); };
  check_values(as(row(kFloat32, {1, -0.0}), kUint32), {0x3F800000, 0x80000000}, kExact);
  const Value x = input({67});
  check({as(as(x + x, kInt32) + constant(1, kInt32), kFloat32) * x, as(input({67}, kInt8), kUint8),
         as(input({67}, kUint64), kInt64), as(x, kFloat32)},
        kIdentical);
}

}  // namespace
}  // namespace weft::differential
