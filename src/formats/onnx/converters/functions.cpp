// Inverse trigonometric and hyperbolic functions, in forms that neither cancel near their zeros nor overflow early.
#include <limits>
#include <numbers>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

/// Beyond this, x^2 + 1 and x^2 - 1 are x^2 in float32.
constexpr double kSquareHidesOne = 1 << 13;

/// Evaluates a formula in float32, so that float16 is rounded only once.
Converter formula(Value (*function)(Node&, const Value&)) {
  return [=](Node& n) {
    const Value& x = n.input(0);
    return n.cast(function(n, widened(n, x)), x.type);
  };
}

Value one_minus(Node& n, const Value& x) { return n.call("sub", {n.scalar(x.type, 1), x}); }

/// An odd function, from its values for x >= 0.
template <Value (*kFunction)(Node&, const Value&)>
Value odd(Node& n, const Value& x) {
  return n.call("mul", {n.call("sign", {x}), kFunction(n, n.call("abs", {x}))});
}

Value arcsine(Node& n, const Value& x) {
  const Value cosine = n.call("sqrt", {n.call("mul", {one_minus(n, x), n.call_with("add", x, 1)})});
  return n.call("atan", {n.call("div", {x, cosine})});
}

Value arccosine(Node& n, const Value& x) {
  const Value tangent_of_half = n.call("sqrt", {n.call("div", {one_minus(n, x), n.call_with("add", x, 1)})});
  return n.call_with("mul", n.call("atan", {tangent_of_half}), 2);
}

/// exp(|x|) overflows a little before its half does, so the half is formed from the square root.
Value hyperbolic_cosine(Node& n, const Value& x) {
  const Value root = n.call("exp", {n.call_with("mul", n.call("abs", {x}), 0.5)});
  const Value half = n.call("mul", {n.call_with("mul", root, 0.5), root});
  return n.call("add", {half, n.call("div", {n.scalar(x.type, 0.25), half})});
}

Value hyperbolic_sine(Node& n, const Value& x) { return n.call("mul", {n.call("tanh", {x}), hyperbolic_cosine(n, x)}); }

/// log(1 + excess), or where x is large, the log(2 x) that asinh and acosh both approach.
Value area_function(Node& n, const Value& x, const Value& excess) {
  const Value far = n.call_with("add", n.call("log", {x}), std::numbers::ln2);
  return n.call("where", {n.call_with("greater", x, kSquareHidesOne), far, log_one_plus(n, excess)});
}

Value area_sine(Node& n, const Value& x) {
  const Value square = n.call("mul", {x, x});
  const Value root = n.call("sqrt", {n.call_with("add", square, 1)});
  return area_function(n, x, n.call("add", {x, n.call("div", {square, n.call_with("add", root, 1)})}));
}

Value area_cosine(Node& n, const Value& x) {
  const Value above = n.call_with("sub", x, 1);
  const Value root = n.call("mul", {n.call("sqrt", {above}), n.call("sqrt", {n.call_with("add", x, 1)})});
  return area_function(n, x, n.call("add", {above, root}));
}

Value area_tangent(Node& n, const Value& x) {
  return n.call_with("mul", log_one_plus(n, n.call("div", {n.call_with("mul", x, 2), one_minus(n, x)})), 0.5);
}

}  // namespace

// The quotient undoes the rounding of the sum.
Value log_one_plus(Node& n, const Value& x) {
  const Value sum = n.call_with("add", x, 1);
  const Value corrected = n.call("mul", {n.call("log", {sum}), n.call("div", {x, n.call_with("sub", sum, 1)})});
  const Value is_infinite = n.call_with("equal", x, std::numeric_limits<double>::infinity());
  return n.call("where", {n.call("logicalOr", {n.call_with("equal", sum, 1), is_infinite}), x, corrected});
}

Converters function_converters() {
  return {
      {"Acos", formula(arccosine)},         {"Acosh", formula(area_cosine)}, {"Asin", formula(arcsine)},
      {"Asinh", formula(odd<area_sine>)},   {"Atan", unary("atan")},         {"Atanh", formula(odd<area_tangent>)},
      {"Cosh", formula(hyperbolic_cosine)}, {"Expm1", unary("expm1")},       {"Log1p", formula(log_one_plus)},
      {"Sinh", formula(hyperbolic_sine)},
  };
}

}  // namespace weft::onnx
