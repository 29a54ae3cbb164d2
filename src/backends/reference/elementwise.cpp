// Operators that compute each element from the elements at the same position, after broadcasting.
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// A truth value is stored as 0 or 1.
template <typename T>
auto widened(T value) {
  return static_cast<std::conditional_t<std::is_same_v<T, double>, double, Integer>>(value);
}

template <typename T = double, typename Function>
void map(const Step& step, Function function) {
  const std::vector<T> x = load<T>(step.input());
  for (int64_t i = 0; i < step.result().size(); ++i) store(step.result(), i, widened(function(x[i])));
}

template <typename Function>
Rule float_unary(Function function) {
  return [=](const Step& step) { map(step, function); };
}

template <typename Function>
Rule unary(Function function) {
  return [=](const Step& step) { with_wide_type(step.input().type(), [&]<typename T>(T) { map<T>(step, function); }); };
}

template <typename T, typename Function>
void map_pairs(const Step& step, Function function) {
  const std::vector<T> a = load_broadcast<T>(step.input(0), step.result().extents());
  const std::vector<T> b = load_broadcast<T>(step.input(1), step.result().extents());
  for (int64_t i = 0; i < step.result().size(); ++i) store(step.result(), i, widened(function(a[i], b[i])));
}

template <typename Function>
Rule binary(Function function) {
  return [=](const Step& step) {
    with_wide_type(step.input().type(), [&]<typename T>(T) { map_pairs<T>(step, function); });
  };
}

Rule integer_binary(Integer (*function)(Integer, Integer)) {
  return [=](const Step& step) { map_pairs<Integer>(step, function); };
}

/// No type has more than 64 bits to shift out.
int shift_distance(Integer given) { return given < 0 || given > 64 ? 64 : static_cast<int>(given); }

double truncated_remainder(double a, double b) { return std::fmod(a, b); }
Integer truncated_remainder(Integer a, Integer b) { return b == 0 ? 0 : a % b; }

template <typename T>
T floored_remainder(T a, T b) {
  const T remainder = truncated_remainder(a, b);
  if (remainder == 0) return b < 0 ? -T{0} : T{0};
  return (remainder < 0) == (b < 0) ? remainder : remainder + b;
}

double quotient(double a, double b) { return a / b; }
Integer quotient(Integer a, Integer b) { return b == 0 ? 0 : a / b; }

double power(double base, double exponent) { return std::pow(base, exponent); }
Integer power(Integer base, Integer exponent) {
  // 1 and -1 are their own reciprocals, and every other one truncates to 0.
  if (exponent < 0) return magnitude(base) == 1 ? power(base, -exponent) : 0;
  if (exponent == 0) return 1;
  return times(power(times(base, base), exponent / 2), exponent % 2 == 1 ? base : 1);
}

/// A bound that is NaN bounds nothing, and an `x` that is NaN stays.
template <typename T>
T clamped(T x, T low, T high) {
  if (x < low) return low;
  return x > high ? high : x;
}

void clamp(const Step& step) {
  const DataType type = step.input().type();
  with_wide_type(type, [&]<typename T>(T) {
    const auto bound = [&](std::string_view name, Number fallback) {
      return load<T>(step.call.has_option(name) ? step.call.number(name) : fallback, type);
    };
    const T low = bound("minValue", -kInfinity);
    const T high = bound("maxValue", kInfinity);
    map<T>(step, [&](T x) { return clamped(x, low, high); });
  });
}

void cast(const Step& step) {
  if (is_float(step.input().type()) || is_float(step.result().type())) {
    for (int64_t i = 0; i < step.result().size(); ++i) step.result().set(i, step.input().at(i));
  } else {
    map<Integer>(step, std::identity());
  }
}

void bit_cast(const Step& step) { std::copy_n(step.input().data(), step.input().byte_size(), step.result().data()); }

void where(const Step& step) {
  Tensor& result = step.result();
  const std::vector<Integer> condition = load_broadcast<Integer>(step.input(0), result.extents());
  with_wide_type(result.type(), [&]<typename T>(T) {
    const std::vector<T> if_true = load_broadcast<T>(step.input(1), result.extents());
    const std::vector<T> if_false = load_broadcast<T>(step.input(2), result.extents());
    for (int64_t i = 0; i < result.size(); ++i) store(result, i, condition[i] != 0 ? if_true[i] : if_false[i]);
  });
}

void elu(const Step& step) {
  const double alpha = step.call.real("alpha");
  map(step, [&](double x) { return x < 0 ? alpha * std::expm1(x) : x; });
}

void leaky_relu(const Step& step) {
  const double alpha = step.call.real("alpha");
  map(step, [&](double x) { return x < 0 ? alpha * x : x; });
}

void linear(const Step& step) {
  const double alpha = step.call.real("alpha");
  const double beta = step.call.real("beta");
  map(step, [&](double x) { return alpha * x + beta; });
}

void hard_sigmoid(const Step& step) {
  const double alpha = step.call.real("alpha");
  const double beta = step.call.real("beta");
  map(step, [&](double x) { return clamped(alpha * x + beta, 0.0, 1.0); });
}

}  // namespace

Rules elementwise_rules() {
  return {
      {"add", binary(std::plus())},
      {"sub", binary(std::minus())},
      {"mul", binary([](auto a, auto b) { return times(a, b); })},
      {"div", binary([](auto a, auto b) { return quotient(a, b); })},
      {"max", binary([](auto a, auto b) { return greater_of(a, b); })},
      {"min", binary([](auto a, auto b) { return lesser_of(a, b); })},
      {"pow", binary([](auto a, auto b) { return power(a, b); })},
      {"modulusFloor", binary([](auto a, auto b) { return floored_remainder(a, b); })},
      {"modulusTruncate", binary([](auto a, auto b) { return truncated_remainder(a, b); })},

      {"bitwiseAnd", integer_binary([](Integer a, Integer b) { return a & b; })},
      {"bitwiseOr", integer_binary([](Integer a, Integer b) { return a | b; })},
      {"bitwiseXor", integer_binary([](Integer a, Integer b) { return a ^ b; })},
      {"shiftLeft", integer_binary([](Integer a, Integer b) { return a << shift_distance(b); })},
      {"shiftRight", integer_binary([](Integer a, Integer b) { return a >> shift_distance(b); })},

      {"equal", binary(std::equal_to())},
      {"notEqual", binary(std::not_equal_to())},
      {"greater", binary(std::greater())},
      {"greaterOrEqual", binary(std::greater_equal())},
      {"lesser", binary(std::less())},
      {"lesserOrEqual", binary(std::less_equal())},
      {"logicalNot", unary([](auto a) { return a == 0; })},
      {"logicalAnd", binary([](auto a, auto b) { return a != 0 && b != 0; })},
      {"logicalOr", binary([](auto a, auto b) { return a != 0 || b != 0; })},
      {"logicalXor", binary([](auto a, auto b) { return (a != 0) != (b != 0); })},
      {"isNaN", float_unary([](double a) { return std::isnan(a); })},
      {"isInfinite", float_unary([](double a) { return std::isinf(a); })},

      {"abs", unary([](auto x) { return magnitude(x); })},
      {"neg", unary(std::negate())},
      {"sign", unary([](auto x) { return x > 0 ? 1 : (x < 0 ? -1 : x); })},
      {"ceil", float_unary([](double x) { return std::ceil(x); })},
      {"floor", float_unary([](double x) { return std::floor(x); })},
      {"roundEven", float_unary([](double x) { return std::nearbyint(x); })},
      {"reciprocal", float_unary([](double x) { return 1 / x; })},
      {"sqrt", float_unary([](double x) { return std::sqrt(x); })},
      {"exp", float_unary([](double x) { return std::exp(x); })},
      {"log", float_unary([](double x) { return std::log(x); })},
      {"sin", float_unary([](double x) { return std::sin(x); })},
      {"cos", float_unary([](double x) { return std::cos(x); })},
      {"tan", float_unary([](double x) { return std::tan(x); })},
      {"atan", float_unary([](double x) { return std::atan(x); })},
      {"expm1", float_unary([](double x) { return std::expm1(x); })},
      {"erf", float_unary([](double x) { return std::erf(x); })},

      {"relu", unary([]<typename T>(T x) { return greater_of(x, T{0}); })},
      {"prelu", binary([](auto x, auto slope) { return x < 0 ? times(x, slope) : x; })},
      {"tanh", float_unary([](double x) { return std::tanh(x); })},
      {"sigmoid", float_unary([](double x) { return 1 / (1 + std::exp(-x)); })},
      {"softsign", float_unary([](double x) { return x / (1 + std::abs(x)); })},
      {"hardSwish", float_unary([](double x) { return x * clamped(x + 3, 0.0, 6.0) / 6; })},
      // These two are rearranged: 1 + erf(x) cancels in the left tail, and log(1 + exp(x)) overflows in the right.
      {"gelu", float_unary([](double x) { return x / 2 * std::erfc(-x / std::numbers::sqrt2); })},
      {"softplus", float_unary([](double x) { return greater_of(x, 0.0) + std::log1p(std::exp(-std::abs(x))); })},
      {"elu", elu},
      {"leakyRelu", leaky_relu},
      {"linear", linear},
      {"hardSigmoid", hard_sigmoid},

      {"clamp", clamp},
      {"cast", cast},
      {"bitCast", bit_cast},
      {"where", where},
  };
}

}  // namespace weft::reference
