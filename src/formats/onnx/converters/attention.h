// The parts that the attention operators of every domain are made of. Heads are [batch, head, position, feature].
#pragma once

#include <limits>
#include <optional>
#include <string_view>

#include "formats/onnx/node.h"

namespace weft::onnx {

inline constexpr double kHiddenScore = -std::numeric_limits<double>::infinity();

/// How many of `heads` share each of `fewer`.
Dim group_size(Node& n, const Dim& heads, const Dim& fewer);
/// `x` times `scale`, which defaults to 1 / sqrt(features).
Value scaled_for(Node& n, const Value& x, const Dim& features, std::optional<double> scale);
/// The attribute `scale` of the operators for which 0 stands for the default.
std::optional<double> nonzero_scale(Node& n);

/// From [batch, position, head * feature].
Value split_heads(Node& n, const Value& x, const Dim& heads, std::string_view name);
Value merge_heads(Node& n, const Value& x);
/// `x` after the positions of `past`, if there is one.
Value after_past(Node& n, const std::optional<Value>& past, const Value& x);
/// Gives `x` `heads` heads, of which neighbours are copies.
Value repeat_heads(Node& n, const Value& x, const Dim& heads);

/// `first` and the `count` - 1 positions after it, as int64 [batch or 1, count]. `first` has one element, or one for
/// each item of the batch.
Value positions_from(Node& n, const Value& first, const Dim& count);
/// Writes `update` over `cache`, at `positions` [batch or 1, count] along `axis`.
Value write_at(Node& n, const Value& cache, const Value& update, const Value& positions, int axis);

/// Rotary position embedding. `cos` and `sin` are [batch or 1, position, pairs]; features past those pairs stay.
Value rotate_pairs(Node& n, const Value& heads, const Value& cos, const Value& sin, bool interleaved);

/// softmax(cap(scale * query x key) + bias) x value in float32, spelled so that the compiler fuses it.
class Attention {
 public:
  /// Key and value may have fewer heads, each serving a group of the query's. The scale defaults to 1 / sqrt(features).
  Attention(Node& n, const Value& query, const Value& key, const Value& value, std::optional<double> scale,
            double softcap = 0);

  [[nodiscard]] const Dim& key_count() const { return shape_[3]; }

  // Biases and masks broadcast to [batch, head, query, key].
  void add_bias(const Value& bias);
  void allow_only(const Value& mask);
  /// Keys at most `behind` before and `ahead` after each query's position; a negative reach has no limit.
  void allow_window(const Value& query_positions, int64_t behind, int64_t ahead);
  /// Which keys lie before `ends`, which has one for each item of the batch.
  [[nodiscard]] Value keys_before(const Value& ends) const;

  /// scale * query x key.
  [[nodiscard]] Value scores() const;
  /// weights x value.
  [[nodiscard]] Value average(const Value& weights) const;

  /// The first four are [batch, head, query, key].
  struct Stages {
    Value scaled, capped, biased, weights, output;
  };
  /// With `may_hide_all`, a query that sees no key gives zeros, not NaN.
  [[nodiscard]] Stages finish(bool may_hide_all) const;

 private:
  /// With the heads as [key head, group], where they are grouped.
  [[nodiscard]] Value grouped(const Value& x) const;
  [[nodiscard]] Value fitted(const Value& mask) const;

  Node& n_;
  Value query_, key_, value_;
  std::optional<double> scale_;
  double softcap_;
  Shape shape_;  // of the scores
  Dim key_heads_;
  std::optional<Value> bias_;
};

}  // namespace weft::onnx
