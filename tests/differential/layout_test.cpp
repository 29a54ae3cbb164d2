// Transposes that passes push through other operators.
#include "differential/harness.h"

namespace weft::differential {
namespace {

/// Equal sizes hide no mistake behind a shape error, and unequal ones catch the shapes.
const std::vector<Shape> kShapes = {{5, 5, 5, 5}, {2, 3, 7, 17}};
const Shape kToLast = {0, 2, 3, 1};
const Shape kToFirst = {0, 3, 1, 2};

/// Checks what `between` makes of a transposed tensor, under a transpose that undoes the first, another, or none.
void check_between_transposes(const std::function<Value(const Value&, const Shape&)>& between,
                              std::source_location caller = std::source_location::current()) {
  for (const Shape& shape : kShapes) {
    const Value x = transpose(input(shape, whole(-9, 9)), kToFirst);
    const Value y = between(x, pick(shape, {0, 3, 1, 2}));
    for (const Values& outputs :
         std::vector<Values>{{transpose(y, kToLast)}, {transpose(y, kToFirst)}, {y}, {transpose(y, kToLast), y, x}}) {
      check(outputs, kExact, kOneRun, caller);
    }
  }
}

TEST(Layout, ThroughElementwiseOperators) {
  check_between_transposes([](const Value& x, const Shape&) { return op("relu", {x}); });
  check_between_transposes([](const Value& x, const Shape& s) { return x - weight({s[1], 1, 1}); });
  check_between_transposes([](const Value& x, const Shape& s) { return weight({s[3]}) - x; });
  check_between_transposes([](const Value& x, const Shape& s) { return x - input(s); });
  check_between_transposes(
      [](const Value& x, const Shape& s) { return x - transpose(input(pick(s, {0, 2, 3, 1})), kToFirst); });
  check_between_transposes(
      [](const Value& x, const Shape& s) { return x - transpose(input(pick(s, {0, 3, 1, 2})), kToLast); });
}

TEST(Layout, ThroughReductions) {
  for (const Shape& axes : std::vector<Shape>{{1}, {3}, {2, 3}, {0, 1}}) {
    check_between_transposes([&](const Value& x, const Shape&) { return reduce("reduceSum", x, axes); });
    check({reduce("reduceMax", transpose(input(kShapes[0]), kToFirst), axes, false)}, kExact);
  }
  check_between_transposes(
      [](const Value& x, const Shape&) { return op("argMax", {x}, {{"axis", 1}, {"keepDimensions", true}}); });
}

TEST(Layout, ThroughConcat) {
  for (const int axis : {0, 1, 3}) {
    check_between_transposes(
        [&](const Value& x, const Shape&) { return op("concat", {x, op("neg", {x})}, {{"axis", axis}}); });
    check_between_transposes([&](const Value& x, const Shape& s) {
      return op("concat", {weight(s), x, transpose(input(pick(s, {0, 3, 1, 2})), kToLast)}, {{"axis", axis}});
    });
  }
}

TEST(Layout, ThroughPadAndSlice) {
  for (const char* mode : {"constant", "reflection"}) {
    check_between_transposes([&](const Value& x, const Shape&) {
      return pad(x, {0, 1, 2, 0}, {1, 0, 1, 3}, {{"mode", mode}, {"value", 4}});
    });
  }
  check_between_transposes(
      [](const Value& x, const Shape&) { return slice(x, {1, 0, 1, 2}, {1, 5, 2, 3}, {1, 2, 1, 1}); });
  check_between_transposes([](const Value& x, const Shape&) { return op("reverse", {x}, {{"axes", Shape{1}}}); });
}

TEST(Layout, BetweenConvolutions) {
  const auto conv = [](const Value& x, int64_t inputs, int64_t outputs) {
    return op("conv2d", {x, weight({outputs, inputs, 3, 3}, uniform(-0.3, 0.3))}, {{"padding", Shape{1, 1, 1, 1}}});
  };
  const Value a = conv(input({2, 3, 7, 7}), 3, 7);
  const Value gate = op("sigmoid", {conv(reduce("reduceMean", a, {2, 3}), 7, 7)});
  const Value joined = op("concat", {a * gate, softmax(a, 1)}, {{"axis", 1}});
  const Value shuffled = reshape(transpose(reshape(joined, {2, 2, 7, 7, 7}), {0, 2, 1, 3, 4}), {2, 14, 7, 7});
  const Value b = conv(slice(shuffled, {0, 3, 0, 0}, {2, 9, 7, 7}), 9, 5);
  check_pattern(matmul(reshape(b, {2, 245}), weight({245, 3})), kSums);
}

}  // namespace
}  // namespace weft::differential
