// Inverse trigonometric and hyperbolic functions, in forms that neither cancel near their zeros nor overflow early.
#include <limits>
#include <numbers>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/formula.h"

namespace weft::onnx {
namespace {

/// Beyond this, x^2 + 1 and x^2 - 1 are x^2 in float32.
constexpr double kSquareHidesOne = 1 << 13;

/// Evaluates a function in float32, so that float16 is rounded only once.
Converter in_float32(Formula (*function)(const Formula&)) {
  return [=](Node& n) { return n.cast(function({n, widened(n, n.input(0))}), n.input(0).type); };
}

Formula root(const Formula& x) { return x.apply("sqrt"); }

/// An odd function, from its values for x >= 0.
template <Formula (*kFunction)(const Formula&)>
Formula odd(const Formula& x) {
  return x.apply("sign") * kFunction(abs(x));
}

/// The quotient undoes the rounding of the sum.
Formula log_of_successor(const Formula& x) {
  const Formula sum = x + 1;
  const Formula is_its_own = sum.equals(1).with("logicalOr", x.equals(std::numeric_limits<double>::infinity()));
  return x.where(is_its_own, sum.apply("log") * (x / (sum - 1)));
}

Formula arcsine(const Formula& x) { return (x / root((x.like(1) - x) * (x + 1))).apply("atan"); }

Formula arccosine(const Formula& x) { return root((x.like(1) - x) / (x + 1)).apply("atan") * 2; }

/// exp(|x|) overflows a little before its half does, so the half is formed from the square root.
Formula hyperbolic_cosine(const Formula& x) {
  const Formula factor = (abs(x) * 0.5).apply("exp");
  const Formula half = factor * 0.5 * factor;
  return half + x.like(0.25) / half;
}

Formula hyperbolic_sine(const Formula& x) { return x.apply("tanh") * hyperbolic_cosine(x); }

/// log(1 + excess), or where x is large, the log(2 x) that asinh and acosh both approach.
Formula area_function(const Formula& x, const Formula& excess) {
  return (x.apply("log") + std::numbers::ln2).where(x > kSquareHidesOne, log_of_successor(excess));
}

Formula area_sine(const Formula& x) {
  const Formula square = x * x;
  return area_function(x, x + square / (root(square + 1) + 1));
}

Formula area_cosine(const Formula& x) { return area_function(x, x - 1 + root(x - 1) * root(x + 1)); }

Formula area_tangent(const Formula& x) { return log_of_successor(x * 2 / (x.like(1) - x)) * 0.5; }

}  // namespace

Value log_one_plus(Node& n, const Value& x) { return log_of_successor({n, x}); }

Converters function_converters() {
  return {
      {"Acos", in_float32(arccosine)},
      {"Acosh", in_float32(area_cosine)},
      {"Asin", in_float32(arcsine)},
      {"Asinh", in_float32(odd<area_sine>)},
      {"Atan", unary("atan")},
      {"Atanh", in_float32(odd<area_tangent>)},
      {"Cosh", in_float32(hyperbolic_cosine)},
      {"Expm1", unary("expm1")},
      {"Log1p", in_float32(log_of_successor)},
      {"Sinh", in_float32(hyperbolic_sine)},
  };
}

}  // namespace weft::onnx
