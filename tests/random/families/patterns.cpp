// What the passes in src/compiler/passes look for. Each `misses` breaks one of a rewrite's preconditions. Values inside
// a pattern may also become outputs, or be read by later steps.
#include <numbers>

#include "ops/window.h"
#include "random/families/families.h"

namespace weft::random_graphs {
namespace {

bool misses(Draft& draft) { return draft.chance(0.08); }

double nearly(Draft& draft, double value) { return misses(draft) ? value * 1.001 : value; }

Value either_way(Draft& draft, std::string_view name, Value a, Value b) {
  return draft.call(name, draft.flip() ? Values{a, b} : Values{b, a});
}

/// A scalar constant, or nearly: an input, or one of several elements.
Value factor(Draft& draft, Value x, double value) {
  if (misses(draft)) return draft.input(x->type(), {}, [=] { return value; });
  if (misses(draft))
    return draft.constant(x->type(), draft.narrowed(x->extents()), [&] { return draft.flip() ? value : 1; });
  return draft.constant(x->type(), Extents(draft.below(x->rank() + 1), 1), [=] { return value; });
}

Value scaled(Draft& draft, Value x, double scale) {
  if (draft.flip()) return either_way(draft, "mul", x, factor(draft, x, scale));
  const Value divisor = factor(draft, x, 1 / scale);
  return draft.call("div", misses(draft) ? Values{divisor, x} : Values{x, divisor});
}

/// `x`, or another value of its shape.
Value same(Draft& draft, Value x) { return misses(draft) ? draft.partner(x->type(), x->extents()) : x; }

void power(Draft& draft) {
  const Value x = draft.operand(kAnyType);
  const Value exponent = factor(draft, x, draft.among({2.0, 2.0, 3.0, 3.0, 0.0, 1.0, 4.0, -2.0, 2.001}));
  draft.call("pow", misses(draft) ? Values{exponent, x} : Values{x, exponent});
}

void gelu(Draft& draft) {
  const Value x = draft.operand(kFloatTypes);
  const Value erf =
      draft.call(misses(draft) ? "tanh" : "erf", {scaled(draft, x, nearly(draft, 1 / std::numbers::sqrt2))});
  const Value gate = either_way(draft, misses(draft) ? "sub" : "add", erf, factor(draft, x, nearly(draft, 1)));
  Values factors = {same(draft, x), gate};
  const int halved = draft.below(3);
  if (halved < 2) factors[halved] = scaled(draft, factors[halved], nearly(draft, 0.5));
  const Value product = either_way(draft, "mul", factors[0], factors[1]);
  if (halved == 2) scaled(draft, product, nearly(draft, 0.5));
}

/// x * sigmoid(x), and both spellings of its piecewise linear kin.
void swish(Draft& draft) {
  const Value x = draft.operand(kFloatTypes);
  const auto plus = [&](Value y, double term) { return either_way(draft, "add", y, factor(draft, y, term)); };
  const auto clamped = [&](Value y, double high) {
    return draft.call("clamp", {y}, {{"minValue", misses(draft) ? -0.01 : 0.0}, {"maxValue", nearly(draft, high)}});
  };
  const double sixth = nearly(draft, 1.0 / 6);
  const double half = nearly(draft, 0.5);
  Value gate = same(draft, x);
  switch (draft.below(4)) {
    case 0: gate = draft.call(misses(draft) ? "tanh" : "sigmoid", {gate}); break;
    case 1: gate = draft.call("hardSigmoid", {gate}, {{"alpha", sixth}, {"beta", half}}); break;
    case 2: gate = clamped(plus(scaled(draft, gate, sixth), half), 1); break;
    default: gate = scaled(draft, clamped(plus(gate, 6 * half), 6), sixth);
  }
  either_way(draft, "mul", x, gate);
}

/// Element-wise operators, whose other operands mostly broadcast as an epilogue's may. `axis` holds the columns.
Value chain(Draft& draft, Value x, int axis) {
  for (int left = draft.chance(0.03) ? 24 : draft.below(5); left > 0; --left) {
    Extents extents(x->rank() - axis, 1);
    if (!extents.empty() && draft.chance(0.7)) extents[0] = x->extents()[axis];
    // Arithmetic on infinities can't be reordered.
    const Fill with_infinities = [&] { return draft.chance(0.2) ? draft.among({kInfinity, -kInfinity}) : 1.5; };
    const Value other = draft.chance(0.25) ? draft.partner(x->type(), draft.narrowed(x->extents()))
                                           : draft.weight(x->type(), extents, misses(draft) ? with_infinities : Fill());
    switch (draft.below(8)) {
      case 0: x = draft.call(draft.among({"relu", "gelu", "hardSwish", "tanh", "neg"}), {x}); break;
      case 1:
        x = draft.call("clamp", {x}, {{"minValue", draft.among({0.0, -1.0})}, {"maxValue", draft.among({0.5, 6.0})}});
        break;
      case 2: x = either_way(draft, "mul", x, draft.call("sigmoid", {x})); break;
      case 3: x = either_way(draft, draft.among({"max", "min", "sub", "sub"}), x, other); break;
      default: x = either_way(draft, draft.among({"add", "mul"}), x, other);
    }
  }
  return x;
}

void maps(Draft& draft) {
  const Value x = draft.operand(kFloatTypes);
  const Value y = chain(draft, x, draft.below(x->rank() + 1));
  chain(draft, draft.call("cast", {y}, {{"dataType", draft.type(kFloatTypes)}}), y->rank());
}

void normalization(Draft& draft) {
  const Value x = draft.operand(kFloatTypes, {.min = 1});
  const Axes axes = draft.flip() ? Axes{x->rank() - 1} : draft.some_axes(x->rank());
  const auto mean = [&](Value of) {
    // Without its kept axis, a mean over the first still broadcasts.
    if (misses(draft)) return draft.call("reduceMean", {of}, {{"axes", Shape{0}}});
    return draft.call(misses(draft) ? "reduceSum" : "reduceMean", {of},
                      {{"axes", list(misses(draft) ? draft.some_axes(x->rank()) : axes)}, {"keepDimensions", true}});
  };
  const auto centered = [&] {
    const Value center = mean(same(draft, x));
    return draft.call("sub", misses(draft) ? Values{center, x} : Values{x, center});
  };
  const Value deviation = centered();
  const Value again = draft.chance(0.7) ? deviation : centered();
  const Value square = draft.flip() ? draft.call("mul", {again, again})
                                    : draft.call("pow", {again, factor(draft, x, misses(draft) ? 4 : 2)});
  const Value variance = mean(square);
  const Value root =
      draft.call("sqrt", {either_way(draft, "add", variance, factor(draft, variance, draft.among({1e-3, 1e-5, 0.5})))});
  chain(draft, draft.call(misses(draft) ? "mul" : "div", {deviation, root}), x->rank() - 1);
}

void attention(Draft& draft) {
  const DataType type = draft.type(kFloatTypes);
  const Extents heads =
      draft.among({Extents(), Extents{draft.between(1, 3)}, Extents{draft.between(1, 2), draft.between(1, 3)}});
  const int rank = static_cast<int>(heads.size()) + 2;
  const int64_t queries = draft.size(5, 30, 60);
  const int64_t keys = draft.flip() ? queries : draft.size(5, 20, 90);
  const int64_t depth = draft.size(4, 9, 40);
  const auto maybe_scaled = [&](Value x) {
    return draft.chance(0.35) ? scaled(draft, x, draft.among({0.125, 0.3, -0.5})) : x;
  };
  // Heads are often cut from a transposed tensor, and may be shared.
  const auto matrices = [&](int64_t rows, int64_t columns) {
    const Extents extents = concatenated(draft.chance(0.2) ? draft.narrowed(heads) : heads, {rows, columns});
    if (draft.flip()) return draft.partner(type, extents);
    const Axes order = draft.permutation(static_cast<int>(extents.size()));
    return draft.call("transpose", {draft.input(type, pick(extents, inverse(order)))}, {{"permutation", list(order)}});
  };
  Value scores =
      maybe_scaled(draft.call("matmul", {maybe_scaled(matrices(queries, depth)), maybe_scaled(matrices(depth, keys))}));
  if (draft.flip()) {
    const double masked = draft.among({-kInfinity, -1e4, -80.0});
    const Value mask = draft.weight(type, draft.narrowed(concatenated(heads, {queries, keys})),
                                    [&] { return draft.chance(0.2) ? masked : draft.real(-1, 1); });
    scores = either_way(draft, misses(draft) ? "sub" : "add", scores, mask);
  }
  if (misses(draft)) scores = scaled(draft, scores, 0.5);
  const Value weights =
      draft.call("softmax", {scores}, {{"axis", misses(draft) ? draft.below(scores->rank()) : scores->rank() - 1}});
  const Value result = draft.call("matmul", {weights, matrices(keys, draft.size(4, 9, 40))});
  if (result->rank() == rank && draft.flip())
    draft.call("transpose", {result}, {{"permutation", list(draft.permutation(rank))}});
}

/// A product so deep that it is cut into slices, of which only the last may run the epilogue.
Value long_sums(Draft& draft) {
  const Value x = draft.input(draft.type(kFloatTypes), {draft.size(2, 4, 30), draft.size(600, 1100, 1200)});
  return draft.call("matmul", {x, draft.weight(x->type(), {x->extents()[1], draft.size(4, 14, 70)})});
}

void product_and_epilogue(Draft& draft) {
  Value y = draft.chance(0.3) ? long_sums(draft) : multiply(draft, draft.operand(kFloatTypes, {.min = 2}));
  if (draft.chance(0.25)) {
    const Dim& columns = y->shape.back();
    const Dim rows = element_count(std::span(y->shape).first(y->rank() - 1));
    y = draft.call("reshape", {y}, {{"newShape", misses(draft) ? Shape{columns, rows} : Shape{rows, columns}}});
  }
  chain(draft, y, misses(draft) ? y->rank() - 2 : y->rank() - 1);
}

/// Padding, a convolution, a batch normalization and an epilogue, any of them but the second left out.
void convolution_block(Draft& draft) {
  const std::string layout = draft.choice("conv2d", "inputLayout");
  const int channels = static_cast<int>(layout.find('c'));
  Value x = image(draft, kFloatTypes, layout);
  if (draft.flip()) {
    Shape before(4, 0);
    Shape after(4, 0);
    for (int axis = 0; axis < 4; ++axis) {
      if ((axis == 0 || axis == channels) && !misses(draft)) continue;
      before[axis] = draft.below(3);
      after[axis] = draft.below(3);
    }
    x = draft.call("pad", {x},
                   {{"beginningPadding", before},
                    {"endingPadding", after},
                    {"value", misses(draft) ? 0.5 : 0.0},
                    {"mode", std::string(misses(draft) ? "edge" : "constant")}});
  }
  x = convolve(draft, x, layout, draft.size(5, 36, 72));
  const int axis = misses(draft) ? draft.below(4) : channels;
  if (draft.chance(0.4)) {
    const auto parameter = [&](const Fill& fill = {}) { return draft.weight(x->type(), {x->extents()[axis]}, fill); };
    x = draft.call("batchNormalization", {x, parameter(), parameter(draft.uniform(0.05, 3)), parameter(), parameter()},
                   {{"axis", axis}});
  }
  chain(draft, x, axis);
}

/// Convolutions of a tall image, one after another, which the CPU back end may run in bands. Some add a residual.
void convolution_chain(Draft& draft) {
  const std::string layout = draft.choice("conv2d", "inputLayout");
  const Extents extents = {draft.between(1, 2), draft.size(8, 24, 90), draft.size(3, 4, 9), draft.size(3, 4, 8)};
  Value x = draft.input(draft.type(kFloatTypes), pick(extents, relayout("nhwc", layout)));
  for (int64_t left = draft.between(2, 4); left > 0; --left) {
    x = convolve(draft, x, layout, draft.size(4, 8, 14));
    if (draft.chance(0.3)) x = draft.call("add", {x, draft.partner(x->type(), x->extents())});
    if (draft.flip()) x = draft.call(draft.among({"relu", "hardSwish"}), {x});
  }
}

/// Transposes that meet, for later steps to carry on through other operators.
void transposes(Draft& draft) {
  const Value x = draft.operand(kAnyType, {.min = 2});
  const Axes order = draft.permutation(x->rank());
  const auto transposed = [&](Value of, const Axes& by) {
    return draft.call("transpose", {of}, {{"permutation", list(by)}});
  };
  const Value a = transposed(x, order);
  const Axes other_order = draft.chance(0.7) ? order : draft.permutation(x->rank());
  Extents extents = pick(a->extents(), inverse(other_order));
  const bool joins = draft.flip();
  for (int64_t& extent : extents) extent = !joins && misses(draft) ? 1 : extent;
  const Value b = transposed(draft.partner(x->type(), extents), other_order);
  const Value y =
      joins ? draft.call("concat", {a, b}, {{"axis", draft.below(x->rank())}}) : either_way(draft, "sub", a, b);
  if (draft.chance(0.3)) transposed(y, inverse(order));
}

}  // namespace

void add_pattern(Draft& draft) {
  draft.among({power, gelu, swish, maps, normalization, attention, product_and_epilogue, convolution_block,
               convolution_block, convolution_chain, transposes})(draft);
}

}  // namespace weft::random_graphs
