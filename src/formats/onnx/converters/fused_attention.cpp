// The attention operators of com.microsoft.
#include <array>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/attention.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

/// The keys that a mask shows. It has a flag for each, or their ends, or their ends and then their starts.
Value shown_keys(Node& n, const Attention& attention, const Value& mask, const Dim& batch) {
  if (mask.rank() != 1) {
    if (mask.rank() != 2 && mask.rank() != 3)
      fail(ErrorCode::kNotSupported, "a mask of rank {} is not supported", mask.rank());
    const Dim queries = mask.rank() == 3 ? mask.shape[1] : 1;
    return n.reshape(n.call_with("greater", mask, 0), {mask.shape[0], 1, queries, mask.shape.back()});
  }
  // A named length may turn out to be either.
  const Dim& length = mask.shape[0];
  n.require(floor_div(length - batch, batch) * batch + batch, Relation::kEquals, length,
            "a multiple of the batch, as the mask's length,");
  n.require(length, Relation::kAtMost, batch * 2, "the mask's length");
  Value before_end = attention.keys_before(part_of(n, mask, 0, 0, batch));
  if (length == batch) return before_end;
  const Value starts = part_of(n, padded_to(n, mask, 0, batch * 2), 0, batch, batch);
  return n.call("logicalAnd", {before_end, n.call("logicalNot", {attention.keys_before(starts)})});
}

/// What Attention and MultiHeadAttention share, once the keys and values include the past.
Value attend_with_padding(Node& n, const std::array<Value, 3>& heads, const std::optional<Value>& mask,
                          const std::optional<Value>& bias, const Dim& past_length) {
  const auto& [query, key, value] = heads;
  Attention attention(n, query, key, value, nonzero_scale(n));
  const Value penalty = n.scalar(DataType::kFloat32, n.real("mask_filter_value", -10000));
  if (mask) {
    const Value shown = shown_keys(n, attention, *mask, query.shape[0]);
    attention.add_bias(n.call("where", {shown, n.scalar(DataType::kFloat32, 0), penalty}));
  }
  if (bias) attention.add_bias(*bias);
  if (n.flag("unidirectional")) {
    // A lone query sees every key.
    const Dim first = select(is_less(1, query.shape[2]), past_length, attention.key_count());
    attention.allow_window(positions_from(n, size_scalar(n, first), query.shape[2]), -1, 0);
  }
  return merge_heads(n, n.cast(attention.finish(false).output, query.type));
}

/// Item `index` of `axis`, without that axis.
Value item_of(Node& n, const Value& x, int axis, int index) {
  return n.reshape(part_of(n, x, axis, index, 1), pick(x.shape, other_axes({axis}, x.rank())));
}

Values projected_attention(Node& n) {
  n.expect("do_rotary", 0);
  n.expect("past_present_share_buffer", 0);
  n.ignore("rotary_embedding_dim");
  const Value& weights = n.input(1);
  check_rank(weights, {2, 2}, "the weights");
  const std::optional<Extents> given = n.attribute<Extents>("qkv_hidden_sizes");
  const Shape widths = given ? to_shape(*given) : Shape(3, floor_div(weights.shape[1], 3));
  n.require(std::ssize(widths), Relation::kEquals, 3, "the length of qkv_hidden_sizes");
  n.require(weights.shape[1], Relation::kEquals, widths[0] + widths[1] + widths[2], "the width of the weights");

  Value projected = n.call("matmul", {n.input(0), weights});
  if (const auto bias = n.optional_input(2)) projected = n.call("add", {projected, bias});
  const Values parts = n.call_many("split", {projected}, {{"splits", widths}, {"axis", 2}});
  const std::optional<Value> past = n.optional_input(4);
  if (past) check_rank(*past, {5, 5}, "the past");
  std::array<Value, 3> heads;
  for (int i = 0; i < 3; ++i) {
    heads[i] = split_heads(n, parts[i], positive_attribute(n, "num_heads"), "a projection");
    if (past && i > 0) heads[i] = after_past(n, item_of(n, *past, 0, i - 1), heads[i]);
  }
  const Value y = attend_with_padding(n, heads, n.optional_input(3), n.optional_input(5), past ? past->shape[3] : 0);
  if (widths[1] != widths[2]) return {y};
  const Shape stacked = concatenated({1}, heads[1].shape);
  return {y, n.call("concat", {n.reshape(heads[1], stacked), n.reshape(heads[2], stacked)}, {{"axis", 0}})};
}

/// MultiHeadAttention's query, key or value as heads, with its part of the bias.
Value multi_head_input(Node& n, int index, Dim& bias_offset) {
  const int64_t heads = positive_attribute(n, "num_heads");
  // The query or the key may be packed with those that follow: [batch, position, head, 3 or 2, feature].
  int source = 0;
  while (source < index && n.input(source).rank() != 5) ++source;
  Value x = n.input(source);
  if (x.rank() == 5) x = merge_heads(n, permuted(n, item_of(n, x, 3, index - source), {0, 2, 1, 3}));
  if (x.rank() == 4 && index > 0) return x;  // a cache, which has its bias already
  check_rank(x, {3, 3}, "an input");
  if (const auto bias = n.optional_input(3)) {
    check_rank(*bias, {1, 1}, "the bias");
    x = n.call("add", {x, part_of(n, *bias, 0, bias_offset, x.shape[2])});
  }
  bias_offset = bias_offset + x.shape[2];
  return split_heads(n, x, heads, "an input");
}

Values multi_head_attention(Node& n) {
  refuse_input(n, 8, "past_sequence_length");
  refuse_input(n, 9, "cache_indirection");
  const std::optional<Value> past = n.optional_input(6);
  Dim offset = 0;
  const std::array heads = {multi_head_input(n, 0, offset), after_past(n, past, multi_head_input(n, 1, offset)),
                            after_past(n, n.optional_input(7), multi_head_input(n, 2, offset))};
  return {attend_with_padding(n, heads, n.optional_input(4), n.optional_input(5), past ? past->shape[2] : 0), heads[1],
          heads[2]};
}

/// With the tables of cosines and sines in inputs `first` and `first` + 1.
Value rotate_at(Node& n, const Value& heads, const Value& positions, size_t first, bool interleaved) {
  return rotate_pairs(n, heads, looked_up(n, n.input(first), positions), looked_up(n, n.input(first + 1), positions),
                      interleaved);
}

Value contributed_rotary_embedding(Node& n) {
  n.expect("is_packed_batching", 0);
  n.ignore("scale");  // as ONNX Runtime does
  const Value& x = n.input(0);
  check_rank(x, {3, 4}, "the input");
  check_rank(n.input(2), {2, 2}, "cos_cache");
  const Dim rotated = n.input(2).shape[1] * 2;
  const int64_t count = n.integer("num_heads", 0);
  const Value heads =
      x.rank() == 4 ? x : split_heads(n, x, count > 0 ? count : floor_div(x.shape[2], rotated), "the input");
  const int64_t declared = n.integer("rotary_embedding_dim", 0);
  n.require(rotated, Relation::kEquals, declared == 0 ? heads.shape[3] : declared, "twice the width of cos_cache");
  const Value positions =
      n.input(1).rank() == 2 ? n.input(1) : positions_from(n, n.reshape(n.input(1), {}), heads.shape[2]);
  const Value y = rotate_at(n, heads, positions, 2, n.flag("interleaved"));
  return x.rank() == 4 ? y : merge_heads(n, y);
}

/// GroupQueryAttention's query, key and value, which may all be in the first input.
std::array<Value, 3> grouped_inputs(Node& n) {
  const Dim queries = positive_attribute(n, "num_heads");
  const Dim keys = positive_attribute(n, "kv_num_heads");
  if (n.optional_input(1)) {
    return {split_heads(n, n.input(0), queries, "the query"), split_heads(n, n.input(1), keys, "the key"),
            split_heads(n, n.input(2), keys, "the value")};
  }
  const Value all = split_heads(n, n.input(0), queries + keys * 2, "the packed input");
  return {part_of(n, all, 1, 0, queries), part_of(n, all, 1, queries, keys), part_of(n, all, 1, queries + keys, keys)};
}

Values group_query_attention(Node& n) {
  constexpr size_t kFirstUnsupported = 11;
  constexpr std::array kUnsupported = {"head_sink",     "k_scale",       "v_scale",
                                       "q_norm_weight", "k_norm_weight", "query_seqlens"};
  for (size_t i = 0; i < kUnsupported.size(); ++i) refuse_input(n, kFirstUnsupported + i, kUnsupported[i]);
  if (n.integer("smooth_softmax", 0) == 1) fail(ErrorCode::kNotSupported, "smooth_softmax is not supported");
  n.expect("qk_output", 0);
  n.expect("causal", 1);

  std::array<Value, 3> heads = grouped_inputs(n);
  const Dim count = heads[0].shape[2];
  // The new tokens end each sequence, except in a prompt, which is padded on the right.
  const Value lengths = n.call_with("add", n.cast(n.input(5), DataType::kInt64), 1);
  const Value positions =
      positions_from(n, n.call_with("max", n.call("sub", {lengths, size_scalar(n, count)}), 0), count);
  const bool interleaved = n.flag("rotary_interleaved");
  if (n.flag("do_rotary")) {
    for (const int i : {0, 1})
      heads[i] = rotate_at(n, heads[i], n.optional_input(9).value_or(positions), 7, interleaved);
  }

  n.require(element_count(n.input(6).shape), Relation::kEquals, 1, "the size of total_sequence_length");
  const Dim total = n.sizes_input(6)[0];
  for (const int i : {1, 2}) {
    const Shape& shape = heads[i].shape;
    const Value past =
        n.optional_input(2 + i).value_or(n.expand(n.scalar(heads[i].type, 0), {shape[0], shape[1], 0, shape[3]}));
    check_rank(past, {4, 4}, "the past");
    heads[i] = write_at(n, padded_to(n, past, 2, max(past.shape[2], total)), heads[i], positions, 2);
  }

  Attention attention(n, heads[0], part_of(n, heads[1], 2, 0, total), part_of(n, heads[2], 2, 0, total),
                      nonzero_scale(n), n.real("softcap", 0));
  if (const auto bias = n.optional_input(10)) attention.add_bias(*bias);
  const int64_t window = n.integer("local_window_size", -1);  // which counts the query's own position
  attention.allow_window(positions, window > 0 ? window - 1 : -1, 0);
  return {merge_heads(n, n.cast(attention.finish(false).output, heads[0].type)), heads[1], heads[2]};
}

}  // namespace

Converters fused_attention_converters() {
  return {
      {"com.microsoft.Attention", projected_attention},
      {"com.microsoft.GroupQueryAttention", group_query_attention},
      {"com.microsoft.MultiHeadAttention", multi_head_attention},
      {"com.microsoft.RotaryEmbedding", contributed_rotary_embedding},
  };
}

}  // namespace weft::onnx
