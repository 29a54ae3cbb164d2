#include "formats/onnx/converters/attention.h"

#include <cmath>

#include "formats/onnx/converters/arranging.h"

namespace weft::onnx {

Dim group_size(Node& n, const Dim& heads, const Dim& fewer) {
  Dim size = floor_div(heads, fewer);
  n.require(heads, Relation::kEquals, size * fewer, text("the number of heads, to make {} equal groups,", fewer));
  return size;
}

Value scaled_for(Node& n, const Value& x, const Dim& features, std::optional<double> scale) {
  if (!scale && features.constant()) scale = 1 / std::sqrt(static_cast<double>(*features.constant()));
  if (scale) return n.call_with("mul", x, *scale);
  return n.call("div", {x, n.call("sqrt", {n.sizes({x.type, {}}, {features})})});
}

std::optional<double> nonzero_scale(Node& n) {
  const double scale = n.real("scale", 0);
  return scale == 0 ? std::nullopt : std::optional(scale);
}

Value split_heads(Node& n, const Value& x, const Dim& heads, std::string_view name) {
  check_rank(x, {3, 3}, name);
  const Dim features = floor_div(x.shape[2], heads);
  n.require(x.shape[2], Relation::kEquals, features * heads, text("the width of {}, to make {} heads,", name, heads));
  return permuted(n, n.reshape(x, {x.shape[0], x.shape[1], heads, features}), {0, 2, 1, 3});
}

Value merge_heads(Node& n, const Value& x) {
  return n.reshape(permuted(n, x, {0, 2, 1, 3}), {x.shape[0], x.shape[2], x.shape[1] * x.shape[3]});
}

Value after_past(Node& n, const std::optional<Value>& past, const Value& x) {
  if (!past) return x;
  check_rank(*past, {4, 4}, "the past");
  const Value earlier = conformed(n, *past, {x.shape[0], x.shape[1], past->shape[2], x.shape[3]}, "the past");
  return n.call("concat", {earlier, x}, {{"axis", 2}});
}

Value repeat_heads(Node& n, const Value& x, const Dim& heads) {
  const Shape& in = x.shape;
  if (in[1] == heads) return x;
  const Value single = n.reshape(x, {in[0], in[1], 1, in[2], in[3]});
  const Value copies = n.expand(single, {in[0], in[1], group_size(n, heads, in[1]), in[2], in[3]});
  return n.reshape(copies, {in[0], heads, in[2], in[3]});
}

Value positions_from(Node& n, const Value& first, const Dim& count) {
  return n.call("add",
                {n.reshape(n.cast(first, DataType::kInt64), {element_count(first.shape), 1}), count_up(n, count)});
}

Value write_at(Node& n, const Value& cache, const Value& update, const Value& positions, int axis) {
  Shape whole = cache.shape;
  Shape along(cache.rank(), 1);
  along[0] = positions.shape[0];
  along[axis] = whole[axis] = positions.shape[1];
  return n.call("scatterElements",
                {cache, n.expand(n.reshape(positions, along), whole), conformed(n, update, whole, "the update")},
                {{"axis", axis}, {"outOfRange", "error"}});
}

Value rotate_pairs(Node& n, const Value& heads, const Value& cos, const Value& sin, bool interleaved) {
  check_rank(cos, {3, 3}, "the cosines");
  const Dim& pairs = cos.shape[2];
  const Dim& features = heads.shape[3];
  n.require(pairs * 2, Relation::kAtMost, features, "the number of rotated features");
  const Shape rows = pick(heads.shape, {0, 1, 2});
  const auto with_pair_axis = [&](const Shape& outer, const Dim& size) {
    return concatenated(outer, interleaved ? Shape{pairs, size} : Shape{size, pairs});
  };
  const auto factor = [&](const Value& table) {
    const Value full = n.expand(widened(n, table), {rows[0], rows[2], pairs});
    return n.reshape(full, with_pair_axis({rows[0], 1, rows[2]}, 1));
  };
  const int axis = interleaved ? 4 : 3;
  const Value x = n.reshape(widened(n, part_of(n, heads, 3, 0, pairs * 2)), with_pair_axis(rows, 2));
  const Value real = part_of(n, x, axis, 0, 1);
  const Value imaginary = part_of(n, x, axis, 1, 1);
  const Value c = factor(cos);
  const Value s = factor(conformed(n, sin, cos.shape, "the sines"));
  const Value turned = n.call("concat",
                              {n.call("sub", {n.call("mul", {real, c}), n.call("mul", {imaginary, s})}),
                               n.call("add", {n.call("mul", {real, s}), n.call("mul", {imaginary, c})})},
                              {{"axis", axis}});
  Value rotated = n.cast(n.reshape(turned, concatenated(rows, {pairs * 2})), heads.type);
  if (features == pairs * 2) return rotated;
  return n.call("concat", {rotated, part_of(n, heads, 3, pairs * 2, features - pairs * 2)}, {{"axis", 3}});
}

Attention::Attention(Node& n, const Value& query, const Value& key, const Value& value, std::optional<double> scale,
                     double softcap)
    : n_(n), query_(widened(n, query)), scale_(scale), softcap_(softcap) {
  check_rank(query, {4, 4}, "the query");
  check_rank(key, {4, 4}, "the key");
  check_rank(value, {4, 4}, "the value");
  shape_ = {query.shape[0], query.shape[1], query.shape[2], key.shape[2]};
  key_heads_ = key.shape[1];
  key_ = conformed(n, widened(n, key), {shape_[0], key_heads_, key_count(), query.shape[3]}, "the key");
  value_ = conformed(n, widened(n, value), {shape_[0], key_heads_, key_count(), value.shape[3]}, "the value");
}

void Attention::add_bias(const Value& bias) {
  const Value term = fitted(n_.cast(bias, DataType::kFloat32));
  bias_ = bias_ ? n_.call("add", {bias_, term}) : term;
}

void Attention::allow_only(const Value& mask) {
  const Value kept = bias_ ? *bias_ : n_.scalar(DataType::kFloat32, 0);
  bias_ = n_.call("where", {fitted(mask), kept, n_.scalar(DataType::kFloat32, kHiddenScore)});
}

void Attention::allow_window(const Value& query_positions, int64_t behind, int64_t ahead) {
  const Value queries = n_.reshape(query_positions, {query_positions.shape[0], 1, shape_[2], 1});
  const Value distance = n_.call("sub", {queries, count_up(n_, key_count())});
  if (behind >= 0) allow_only(n_.call_with("lesserOrEqual", distance, behind));
  if (ahead >= 0) allow_only(n_.call_with("greaterOrEqual", distance, -ahead));
}

Value Attention::keys_before(const Value& ends) const {
  n_.require(element_count(ends.shape), Relation::kEquals, shape_[0], "the number of key lengths");
  return n_.call("lesser",
                 {count_up(n_, key_count()), n_.reshape(n_.cast(ends, DataType::kInt64), {shape_[0], 1, 1, 1})});
}

Value Attention::scores() const {
  const Value product = n_.call("matmul", {grouped(query_), transposed(n_, grouped(key_))});
  return n_.reshape(scaled_for(n_, product, query_.shape[3], scale_), shape_);
}

Value Attention::average(const Value& weights) const {
  const Value product = n_.call("matmul", {grouped(conformed(n_, weights, shape_, "the weights")), grouped(value_)});
  return n_.reshape(product, {shape_[0], shape_[1], shape_[2], value_.shape[3]});
}

// Each stage is computed with grouped heads, so that the reshapes between stages cancel.
Attention::Stages Attention::finish(bool may_hide_all) const {
  Stages stages;
  stages.capped = stages.scaled = grouped(scores());
  if (softcap_ > 0) {
    stages.capped = n_.call_with("mul", n_.call("tanh", {n_.call_with("div", stages.scaled, softcap_)}), softcap_);
  }
  stages.biased = bias_ ? n_.call("add", {stages.capped, grouped(*bias_)}) : stages.capped;
  stages.weights = n_.call("softmax", {stages.biased}, {{"axis", stages.biased.rank() - 1}});
  for (Value* stage : {&stages.scaled, &stages.capped, &stages.biased, &stages.weights}) {
    *stage = n_.reshape(*stage, shape_);
  }
  stages.output = average(stages.weights);
  if (may_hide_all && bias_) {
    // After the product, since anything between it and the softmax would keep them from being fused.
    const Value best = n_.call("reduceMax", {bias_}, {{"axes", Shape{3}}, {"keepDimensions", true}});
    const Value sees_nothing = n_.call_with("equal", best, kHiddenScore);
    for (Value* x : {&stages.weights, &stages.output}) {
      *x = n_.call("where", {sees_nothing, n_.scalar(DataType::kFloat32, 0), *x});
    }
  }
  return stages;
}

Value Attention::grouped(const Value& x) const {
  if (key_heads_ == shape_[1]) return x;
  const Dim group = group_size(n_, shape_[1], key_heads_);
  const Shape heads = x.shape[1] == shape_[1] ? Shape{key_heads_, group} : Shape{x.shape[1], 1};
  return n_.reshape(x, {x.shape[0], heads[0], heads[1], x.shape[2], x.shape[3]});
}

/// Each size becomes 1 or that of the scores, so that the sum provably has the scores' shape.
Value Attention::fitted(const Value& mask) const {
  check_rank(mask, {0, 4}, "the mask");
  const Value ranked = n_.reshape(mask, concatenated(Shape(4 - mask.rank(), 1), mask.shape));
  Shape shape = shape_;
  for (int axis = 0; axis < 4; ++axis) {
    if (ranked.shape[axis] == 1) shape[axis] = 1;
  }
  return n_.expand(ranked, shape);
}

}  // namespace weft::onnx
