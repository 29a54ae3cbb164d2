// Attention, and the other layers of sequence models.
#include <array>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/attention.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"
#include "formats/onnx/scope.h"

namespace weft::onnx {
namespace {

/// Input `index` as heads. If it has rank 3, `attribute` says how many.
Value heads_input(Node& n, size_t index, std::string_view attribute, std::string_view name) {
  const Value& x = n.input(index);
  check_rank(x, {3, 4}, name);
  if (x.rank() == 3) return split_heads(n, x, positive_attribute(n, attribute), name);
  n.ignore(attribute);
  return x;
}

/// A mask that is too short hides the remaining keys. Before opset 24, one of length 1 broadcasts.
void apply_mask(Node& n, Attention& attention, const Value& mask) {
  const bool broadcasts = mask.rank() == 0 || (n.opset() < 24 && mask.shape.back() == 1);
  const auto full = [&](const Value& x, Number hidden) {
    return broadcasts ? x : padded_to(n, x, x.rank() - 1, attention.key_count(), hidden);
  };
  if (mask.is_bool) return attention.allow_only(full(mask, 0));
  attention.add_bias(full(n.cast(mask, DataType::kFloat32), kHiddenScore));
}

Values standard_attention(Node& n) {
  n.ignore("softmax_precision");  // always float32
  const std::optional<Value> mask = n.optional_input(3);
  const std::optional<Value> past = n.optional_input(4);
  const std::optional<Value> key_lengths = n.optional_input(6);
  if (past.has_value() != n.optional_input(5).has_value()) fail("past_key and past_value must be given together");
  if (past && key_lengths) fail("nonpad_kv_seqlen can't be given with a past");

  const Value query = heads_input(n, 0, "q_num_heads", "Q");
  const Value key = after_past(n, past, heads_input(n, 1, "kv_num_heads", "K"));
  const Value value = after_past(n, n.optional_input(5), heads_input(n, 2, "kv_num_heads", "V"));
  Attention attention(n, query, key, value, n.attribute<float>("scale"), n.real("softcap", 0));
  if (mask) apply_mask(n, attention, *mask);
  if (key_lengths) attention.allow_only(attention.keys_before(*key_lengths));

  // The queries follow the past, or else are the last of the keys that aren't padding.
  const Dim& query_count = query.shape[2];
  const Value first = key_lengths ? n.call("sub", {key_lengths, size_scalar(n, query_count)})
                                  : size_scalar(n, past ? past->shape[2] : 0);
  const int64_t behind = n.integer("left_window_size", -1);
  const int64_t ahead = n.integer("right_window_size", -1);
  if (behind < -1 || ahead < -1) fail("the window sizes are {} and {}, but must be at least -1", behind, ahead);
  attention.allow_window(positions_from(n, first, query_count), behind, n.flag("is_causal") ? 0 : ahead);

  const auto [scaled, capped, biased, weights, output] = attention.finish(mask || key_lengths || behind >= 0);
  const std::array stages = {scaled, capped, biased, weights};
  const int64_t shown = n.integer("qk_matmul_output_mode", 0);
  if (shown < 0 || shown >= std::ssize(stages)) fail("qk_matmul_output_mode is {}, but must be 0 to 3", shown);
  const Value y = n.cast(output, query.type);
  return {n.input(0).rank() == 3 ? merge_heads(n, y) : y, key, value, n.cast(stages[shown], query.type)};
}

Value flex_attention(Node& n) {
  const DataType seen = element_type(n.integer("softmax_precision", 1)).storage;  // by the subgraphs
  const auto modified = [&](std::string_view attribute, const Value& x) {
    const std::optional<Subgraph> graph = n.attribute<Subgraph>(attribute);
    if (!graph) return x;
    const Values results = n.scope().inline_graph(**graph, {n.cast(x, seen)});
    if (results.size() != 1) fail("{} gives {} outputs, but must give one", attribute, results.size());
    return widened(n, conformed(n, results[0], x.shape, attribute));
  };
  const Attention attention(n, n.input(0), n.input(1), n.input(2), n.attribute<float>("scale"));
  const Value weights = n.call("softmax", {modified("score_mod", attention.scores())}, {{"axis", 3}});
  return n.cast(attention.average(modified("prob_mod", weights)), n.input(0).type);
}

Value rotary_embedding(Node& n) {
  const Value heads = heads_input(n, 0, "num_heads", "X");
  const std::optional<Value> positions = n.optional_input(3);
  const auto table = [&](size_t index) {
    return positions ? looked_up(n, n.input(index), *positions) : n.input(index);
  };
  const Value cos = table(1);
  check_rank(cos, {3, 3}, "the cosines of the positions");
  const int64_t rotated = n.integer("rotary_embedding_dim", 0);
  n.require(cos.shape[2] * 2, Relation::kEquals, rotated == 0 ? heads.shape[3] : rotated,
            "twice the width of cos_cache");
  const Value y = rotate_pairs(n, heads, cos, table(2), n.flag("interleaved"));
  return n.input(0).rank() == 3 ? merge_heads(n, y) : y;
}

Value tensor_scatter(Node& n) {
  const Value& cache = n.input(0);
  const Value& update = n.input(1);
  const int axis = normalize_axis(n.integer("axis", -2), cache.rank());
  if (axis == 0) fail("the axis is 0, which is the batch's");
  check_rank(update, {cache.rank(), cache.rank()}, "the update");
  n.require(update.shape[axis], Relation::kAtMost, cache.shape[axis], "the length of the update");
  Value positions = positions_from(n, n.optional_input(2).value_or(size_scalar(n, 0)), update.shape[axis]);
  if (n.choice("mode", {"linear", "circular"}) == "circular") {
    const Value length = size_scalar(n, cache.shape[axis]);
    positions = n.call("sub", {positions, n.call("mul", {n.call("div", {positions, length}), length})});
  }
  return write_at(n, cache, update, positions, axis);
}

Value gated_by(Node& n, const Value& gate) {
  const Value& a = n.input(0);
  return n.cast(n.call("mul", {gate, widened(n, conformed(n, n.input(1), a.shape, "B"))}), a.type);
}

Value geglu(Node& n) {
  return gated_by(n, gelu_of(n, widened(n, n.input(0)), n.choice("approximate", {"none", "tanh"}) == "tanh"));
}

Value swiglu(Node& n) { return gated_by(n, swish_of(n, widened(n, n.input(0)), n.real("alpha", 1))); }

/// Multiplies by every group and picks from the results, since picking the weights would copy a matrix for each row.
Value grouped_matmul(Node& n) {
  const Value& x = n.input(0);
  check_rank(x, {2, 2}, "the input");
  check_rank(n.input(1), {3, 3}, "the weights");
  check_rank(n.input(2), {2, 2}, "group_indices");
  const Value weights = widened(n, n.flag("transB") ? transposed(n, n.input(1)) : n.input(1));
  const Dim& rows = x.shape[0];
  const Dim& groups = weights.shape[0];
  const Dim& columns = weights.shape[2];
  Value products = n.call("matmul", {widened(n, x), weights});
  if (const auto bias = n.optional_input(3)) {
    const Value terms = widened(n, conformed(n, *bias, {groups, columns}, "the bias"));
    products = n.call("add", {products, n.reshape(terms, {groups, 1, columns})});
  }
  const Value chosen = conformed(n, n.input(2), {rows, n.input(2).shape[1]}, "group_indices");
  const Value first_rows = looked_up(n, n.call("mul", {count_up(n, groups), size_scalar(n, rows)}), chosen);
  const Value positions = n.call("add", {first_rows, n.reshape(count_up(n, rows), {rows, 1})});
  return n.cast(looked_up(n, n.reshape(products, {groups * rows, columns}), positions), x.type);
}

}  // namespace

Converters transformer_converters() {
  return {
      {"Attention", standard_attention},
      {"GeGLU", geglu},
      {"GroupedMatMul", grouped_matmul},
      {"LinearAttention", linear_attention},
      {"RotaryEmbedding", rotary_embedding},
      {"SwiGLU", swiglu},
      {"TensorScatter", keeping_bool(tensor_scatter)},
      {"ai.onnx.preview.FlexAttention", flex_attention},
  };
}

}  // namespace weft::onnx
