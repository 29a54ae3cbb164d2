// LinearAttention, as a loop over the tokens. Each head's state is a matrix from key features to value features.
#include <algorithm>

#include "formats/onnx/converters/arranging.h"
#include "formats/onnx/converters/attention.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/converters/layers.h"

namespace weft::onnx {
namespace {

/// Input `index`, which the update rule must either need or not have.
std::optional<Value> rule_input(Node& n, size_t index, std::string_view name, bool is_needed) {
  if (n.optional_input(index).has_value() != is_needed) {
    fail("the update_rule {} {}", is_needed ? "needs" : "takes no", name);
  }
  if (!is_needed) return std::nullopt;
  check_rank(n.input(index), {3, 3}, name);
  return widened(n, n.input(index));
}

}  // namespace

Values linear_attention(Node& n) {
  n.ignore("chunk_size");  // a hint
  const std::string_view rule = n.choice("update_rule", {"gated_delta", "linear", "gated", "delta"});
  const std::optional<Value> decay = rule_input(n, 4, "decay", rule.starts_with("gated"));
  const std::optional<Value> beta = rule_input(n, 5, "beta", rule.ends_with("delta"));
  const int64_t key_heads = positive_attribute(n, "kv_num_heads");
  const int64_t heads = n.integer("v_num_heads", 0) == 0 ? key_heads : positive_attribute(n, "v_num_heads");
  const int64_t query_heads = positive_attribute(n, "q_num_heads");
  const int64_t output_heads = std::max(query_heads, heads);
  const Dim group = group_size(n, output_heads, heads);

  const Value query = repeat_heads(n, split_heads(n, widened(n, n.input(0)), query_heads, "the query"), output_heads);
  const Value key = repeat_heads(n, split_heads(n, widened(n, n.input(1)), key_heads, "the key"), heads);
  const Value value = split_heads(n, widened(n, n.input(2)), heads, "the value");
  const Dim& batch = query.shape[0];
  const Dim& tokens = query.shape[2];
  const Dim& features = query.shape[3];
  const Shape state_shape = {batch, heads, features, value.shape[3]};
  const Value past = n.optional_input(3).value_or(n.expand(n.scalar(n.input(0).type, 0), state_shape));

  Values sequences = {query, conformed(n, key, {batch, heads, tokens, features}, "the key"),
                      conformed(n, value, {batch, heads, tokens, value.shape[3]}, "the value")};
  if (decay) sequences.push_back(n.call("exp", {split_heads(n, *decay, heads, "decay")}));
  if (beta) sequences.push_back(n.expand(split_heads(n, *beta, beta->shape[2], "beta"), {batch, heads, tokens, 1}));
  const bool keeps_states = n.output_count() > 2;

  // `items` are the state, then the token's part of each sequence.
  const auto step = [&](const Values& items) -> Values {
    const auto as_row = [&](const Value& x) { return n.reshape(x, {batch, heads, 1, x.shape[2]}); };
    Value state = items[0];
    const Value k = as_row(items[2]);
    Value update = as_row(items[3]);
    if (decay) state = n.call("mul", {state, n.expand(transposed(n, as_row(items[4])), state_shape)});
    if (beta) update = n.call("mul", {as_row(items.back()), n.call("sub", {update, n.call("matmul", {k, state})})});
    state = n.call("add", {state, n.call("mul", {transposed(n, k), update})});
    const Value read = n.call("matmul", {n.reshape(items[1], {batch, heads, group, features}), state});
    return keeps_states ? Values{state, read, state} : Values{state, read};
  };
  const Value initial = widened(n, conformed(n, past, state_shape, "past_state"));
  const Values stacks = scan_along(n, {initial}, sequences, Axes(sequences.size(), 2), step);

  const Value reads = n.reshape(stacks[1], {tokens, batch, value.shape[3] * output_heads});
  const Value output = scaled_for(n, permuted(n, reads, {1, 0, 2}), features, nonzero_scale(n));
  Values results = {n.cast(output, n.input(0).type), n.cast(stacks[0], past.type)};
  if (keeps_states) results.push_back(n.cast(permuted(n, stacks[2], {1, 0, 2, 3, 4}), past.type));
  return results;
}

}  // namespace weft::onnx
