// Operators that draw random numbers, all from one uniform source.
#include <bit>
#include <limits>
#include <numbers>

#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/formula.h"
#include "formats/onnx/converters/positions.h"

namespace weft::onnx {
namespace {

/// float32 in [0, 1).
template <typename Seed = float>
Value draw(Node& n, const Shape& shape) {
  Options options = {{"shape", shape}};
  if (const std::optional<Seed> seed = n.attribute<Seed>("seed")) options.emplace_back("seed", Number(*seed));
  return n.call("randomUniform", {}, options);
}

Value draw_uniform(Node& n, const Shape& shape) {
  const double low = n.real("low", 0);
  return n.call("linear", {draw(n, shape)}, {{"alpha", n.real("high", 1) - low}, {"beta", low}});
}

/// By the Box-Muller transform.
Value draw_normal(Node& n, const Shape& shape) {
  const Formula pair(n, draw(n, {2, element_count(shape)}));
  const Formula radius = ((pair.like(1) - pair.item(0, 0)).apply("log") * -2).apply("sqrt");
  const Formula normal = radius * (pair.item(0, 1) * (2 * std::numbers::pi)).apply("cos");
  return (normal * n.real("scale", 1) + n.real("mean", 0)).reshaped(shape);
}

Converter of_given_shape(Value (*distribution)(Node&, const Shape&)) {
  return [=](Node& n) {
    return with_dtype(n, distribution(n, to_shape(n.required<Extents>("shape"))), {DataType::kFloat32});
  };
}

Converter of_inputs_shape(Value (*distribution)(Node&, const Shape&)) {
  return [=](Node& n) { return with_dtype(n, distribution(n, n.input(0).shape), {n.input(0).type}); };
}

Value draw_bernoulli(Node& n, const Shape& shape) {
  return n.call("lesser", {draw(n, shape), n.cast(n.input(0), DataType::kFloat32)});
}

/// Finds each draw among the running sums of the probabilities, by a binary search for all the draws at once.
Value multinomial(Node& n) {
  const Value logits = n.cast(n.input(0), DataType::kFloat32);
  check_rank(logits, {2, 2}, "the input");
  const Dim& classes = logits.shape[1];
  const Shape shape = {logits.shape[0], n.integer("sample_size", 1)};
  const Value sums = n.call("cumulativeSum", {n.call("softmax", {logits}, {{"axis", 1}})}, {{"axis", 1}});
  const Value targets = n.call("mul", {draw(n, shape), part_of(n, sums, 1, classes - 1, 1)});
  Value found = n.expand(size_scalar(n, 0), shape);
  const auto most = static_cast<uint64_t>(classes.constant().value_or(std::numeric_limits<int32_t>::max()));
  for (uint64_t step = std::bit_floor(most); step > 0; step /= 2) {
    // Past the end the index is clamped to the total, which no target reaches.
    const Value sum = n.call("gatherElements", {sums, n.call_with("add", found, step - 1)}, {{"axis", 1}});
    found = n.call("where", {n.call("lesserOrEqual", {sum, targets}), n.call_with("add", found, step), found});
  }
  return with_dtype(n, found, {DataType::kInt32});
}

Values dropout(Node& n) {
  n.ignore("ratio");  // as an attribute it belongs to opsets that can't train
  n.ignore("seed");
  const Value& x = n.input(0);
  const std::optional<Value> is_training = n.optional_input(2);
  if (!is_training || is_training->elements == Shape{0}) {
    const bool has_bool_mask = n.opset() >= 10;
    return {x, as_bool(n.expand(n.scalar(has_bool_mask ? DataType::kUint8 : x.type, 1), x.shape), has_bool_mask)};
  }
  const Formula wide = Formula(n, x).as_float();
  const Formula ratio = (wide.like(n.optional_input(1).value_or(wide.like(0.5))) * *is_training).reshaped({});
  const Value kept = n.call("greaterOrEqual", {draw<int64_t>(n, x.shape), ratio});
  return {(wide * kept / (wide.like(1) - ratio)).as(x.type), as_bool(kept)};
}

}  // namespace

Converters random_converters() {
  return {
      {"Bernoulli", of_inputs_shape(draw_bernoulli)},
      {"Dropout", dropout},
      {"Multinomial", multinomial},
      {"RandomNormal", of_given_shape(draw_normal)},
      {"RandomNormalLike", of_inputs_shape(draw_normal)},
      {"RandomUniform", of_given_shape(draw_uniform)},
      {"RandomUniformLike", of_inputs_shape(draw_uniform)},
  };
}

}  // namespace weft::onnx
