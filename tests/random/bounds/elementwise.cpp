// Element-wise operators are evaluated at the ends of their operands' intervals, and where they turn between them.
#include <numbers>

#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

using Function = double (*)(double);

template <typename Bound>
Intervals map(const Step& step, const Bound& bound) {
  Intervals x = step.bounds();
  for (Interval& element : x) element = bound(element);
  return x;
}

Rule unary(const std::function<Interval(Interval)>& bound) {
  return [=](const Step& step) { return is_float(step.inputs[0]->value.type()) ? map(step, bound) : step.bounds(); };
}

Rule binary(const std::function<Interval(Interval, Interval)>& bound) {
  return [=](const Step& step) {
    Intervals a = step.broadcast(0);
    const Intervals b = step.broadcast(1);
    const bool floats = is_float(step.inputs[0]->value.type());
    for (size_t i = 0; i < a.size(); ++i) a[i] = floats ? bound(a[i], b[i]) : (b[i].is_unknown() ? b[i] : a[i]);
    return a;
  };
}

Rule smooth(Function function, double ulps, double turn = kNan) {
  return unary([=](Interval x) { return widened(image(x, function, turn), ulps); });
}

Rule stepped(Function function) {
  return unary([=](Interval x) { return on_one_step(image(x, function)); });
}

/// For sin and cos, whose slope is at most 1.
Rule wave(Function function) {
  return unary([=](Interval x) { return x.is_unknown() ? x : widened(function(x.low), 2, x.high - x.low); });
}

Rule comparison(bool (*holds)(double, double)) {
  return binary([=](Interval a, Interval b) {
    return on_one_step(image(a, b, [&](double x, double y) -> double { return holds(x, y); }));
  });
}

/// For the operators that take alpha and perhaps beta. The back ends round both to float32.
Rule parametric(Interval (*bound)(Interval x, Interval alpha, Interval beta)) {
  return [=](const Step& step) {
    const Interval alpha = rounded(step.call.real("alpha"));
    const Interval beta = step.call.options.size() > 1 ? rounded(step.call.real("beta")) : 0;
    return map(step, [&](Interval x) { return bound(x, alpha, beta); });
  };
}

Interval equality(Interval a, Interval b) {
  const bool overlap = a.low <= b.high && b.low <= a.high;
  return overlap && !(a.is_point() && b.is_point()) ? Interval::unknown() : 0;
}

Interval clamped(Interval x, double low, double high) {
  return image(x, [&](double v) { return v < low ? low : (v > high ? high : v); });
}

/// `x` where it isn't negative, and `negative(x)` where it is.
template <typename Negative>
Interval rectified(Interval x, Negative negative) {
  if (!(x.low < 0) || x.is_unknown()) return x;
  const Interval left = negative(Interval(x.low, std::min(x.high, 0.0)));
  return x.high < 0 ? left : hull({left.low, left.high, 0, x.high});
}

Interval prelu(Interval x, Interval slope) {
  return rectified(x, [&](Interval left) { return left * slope; });
}

Interval elu(Interval x, Interval alpha, Interval /*beta*/) {
  return rectified(
      x, [&](Interval left) { return widened(image(left, [](double v) { return std::expm1(v); }), 4) * alpha; });
}

Interval tangent(Interval x) {
  const bool has_pole = x.high - x.low > 1 || std::tan(x.low) > std::tan(x.high);
  return has_pole ? Interval::unknown() : widened(image(x, [](double v) { return std::tan(v); }), 2);
}

Interval power(Interval base, Interval exponent) {
  // A negative base has powers only at whole exponents, and zero is a pole or a jump unless the exponent is positive.
  if (base.low < 0 && !exponent.is_point()) return Interval::unknown();
  if (base.contains(0) && exponent.low <= 0 && exponent.magnitude() != 0) return Interval::unknown();
  const auto pow = [](double x, double y) { return std::pow(x, y); };
  const Interval ends = image(base, exponent, pow);
  const Interval turn = base.contains(0) ? image(Interval(0), exponent, pow) : ends;
  return widened(hull({ends.low, ends.high, turn.low, turn.high}), 2);
}

Intervals clamp(const Step& step) {
  const DataType type = step.result().type();
  const auto limit = [&](std::string_view name) {
    return step.call.has_option(name) ? step.call.number(name).rounded_to(type).as<double>() : kNan;
  };
  return map(step, [low = limit("minValue"), high = limit("maxValue")](Interval x) { return clamped(x, low, high); });
}

Intervals cast(const Step& step) {
  const DataType from = step.inputs[0]->value.type();
  const DataType to = step.result().type();
  if (from == to) return step.bounds();
  Intervals x = step.bounds();
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    if (x[i].is_point()) {
      x[i] = step.result().at(i).as<double>();
    } else {
      x[i] = image(x[i], [&](double v) { return Number(v).rounded_to(to).as<double>(); });
      if (!is_float(to)) x[i] = on_one_step(x[i]);
    }
  }
  return x;
}

Intervals where(const Step& step) {
  Intervals result = step.broadcast(0);
  const Intervals if_true = step.broadcast(1);
  const Intervals if_false = step.broadcast(2);
  for (size_t i = 0; i < result.size(); ++i) {
    if (!result[i].is_unknown()) result[i] = result[i].low != 0 ? if_true[i] : if_false[i];
  }
  return result;
}

Rule quantization(Interval (*bound)(Interval x, Interval scale, Interval zero_point)) {
  return [=](const Step& step) {
    Intervals x = step.bounds();
    const Intervals scale = step.broadcast(1);
    const Intervals zero_point = step.broadcast(2);
    for (size_t i = 0; i < x.size(); ++i) x[i] = bound(x[i], scale[i], zero_point[i]);
    return x;
  };
}

Interval quantize(Interval x, Interval scale, Interval zero_point) {
  return zero_point.is_unknown() ? zero_point
                                 : on_one_step(image(x / scale, [](double v) { return std::nearbyint(v); }));
}

}  // namespace

Rules elementwise_rules() {
  constexpr double kLowestGelu = -0.7517915246935645;
  const Rule logic = binary(nullptr);  // never sees floats
  return {
      {"add", binary(std::plus())},
      {"sub", binary(std::minus())},
      {"mul", binary(std::multiplies())},
      {"div", binary(std::divides())},
      {"pow", binary(power)},
      {"max", binary([](Interval a, Interval b) {
         return image(a, b, [](double x, double y) { return x > y || x != x ? x : y; });
       })},
      {"min", binary([](Interval a, Interval b) {
         return image(a, b, [](double x, double y) { return x < y || x != x ? x : y; });
       })},

      {"equal", binary(equality)},
      {"notEqual", binary(equality)},
      {"greater", comparison([](double a, double b) { return a > b; })},
      {"greaterOrEqual", comparison([](double a, double b) { return a >= b; })},
      {"lesser", comparison([](double a, double b) { return a < b; })},
      {"lesserOrEqual", comparison([](double a, double b) { return a <= b; })},
      {"logicalAnd", logic},
      {"logicalOr", logic},
      {"logicalXor", logic},
      {"logicalNot", unary(std::identity())},
      {"isNaN", unary(std::identity())},
      {"isInfinite", unary(std::identity())},

      {"ceil", stepped([](double x) { return std::ceil(x); })},
      {"floor", stepped([](double x) { return std::floor(x); })},
      {"roundEven", stepped([](double x) { return std::nearbyint(x); })},
      {"sign", stepped([](double x) { return x > 0 ? 1 : (x < 0 ? -1 : x); })},

      {"abs", unary(abs)},
      {"neg", unary([](Interval x) { return Interval(-x.high, -x.low); })},
      {"reciprocal", unary([](Interval x) { return 1 / x; })},
      {"sqrt", unary(sqrt)},
      {"exp", unary(exp)},
      {"log", unary(log)},
      {"sin", wave([](double x) { return std::sin(x); })},
      {"cos", wave([](double x) { return std::cos(x); })},
      {"tan", unary(tangent)},
      {"erf", smooth([](double x) { return std::erf(x); }, 4)},

      {"relu", unary(relu)},
      {"prelu", binary(prelu)},
      {"tanh", unary(tanh)},
      {"sigmoid", unary(sigmoid)},
      {"softsign", smooth([](double x) { return x / (1 + std::abs(x)); }, 2)},
      {"hardSwish", smooth([](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }, kHardSwishUlps, -1.5)},
      {"gelu", smooth([](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); }, kGeluUlps, kLowestGelu)},
      {"softplus", smooth([](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }, 4)},
      {"elu", parametric(elu)},
      {"leakyRelu", parametric([](Interval x, Interval alpha, Interval) { return prelu(x, alpha); })},
      {"linear", parametric([](Interval x, Interval alpha, Interval beta) { return x * alpha + beta; })},
      {"hardSigmoid",
       parametric([](Interval x, Interval alpha, Interval beta) { return clamped(x * alpha + beta, 0, 1); })},

      {"clamp", clamp},
      {"cast", cast},
      {"where", where},
      {"quantizeLinear", quantization(quantize)},
      {"dequantizeLinear", quantization([](Interval x, Interval scale, Interval zero) { return (x - zero) * scale; })},
  };
}

}  // namespace weft::random_graphs
