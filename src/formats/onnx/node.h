// What a converter sees: one ONNX node's inputs and attributes, and an emitter for its WebNN calls.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "formats/onnx/emitter.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/tensors.h"

namespace weft::onnx {

class Scope;

class Node : public Emitter {
 public:
  Node(const NodeProto& proto, int64_t opset, Emitter emitter, TensorReader& tensors, const Scope& scope);

  [[nodiscard]] int64_t opset() const { return opset_; }
  [[nodiscard]] const Scope& scope() const { return scope_; }
  [[nodiscard]] size_t input_count() const { return inputs_.size(); }
  [[nodiscard]] int64_t output_count() const { return std::ssize(proto_.outputs); }

  void add_input(std::optional<Value> value) { inputs_.push_back(std::move(value)); }
  /// For operators that take any number: at least one, and none left out.
  [[nodiscard]] Arguments inputs() const;
  [[nodiscard]] const Value& input(size_t index) const;
  [[nodiscard]] std::optional<Value> optional_input(size_t index) const;
  /// Unlike the others, this may give a sequence.
  [[nodiscard]] const Value& any_input(size_t index) const;

  /// An input that decides shapes: see Emitter::read_sizes.
  Shape sizes_input(size_t index);
  /// An input that decides an option, and so must be known at load.
  [[nodiscard]] Number number_input(size_t index) const;
  /// A list that old opsets carry as an attribute and new ones take as an input.
  std::optional<Shape> list(std::string_view attribute, size_t index);
  /// Likewise, for a list that may not depend on named sizes.
  std::optional<Extents> constant_list(std::string_view attribute, size_t index);

  template <typename T>
  std::optional<T> attribute(std::string_view name) {
    const AttributeProto* found = take(name);
    if (found == nullptr) return std::nullopt;
    if (const T* value = std::get_if<T>(&found->value)) return *value;
    fail("the attribute {} has the wrong type", quote(name));
  }
  template <typename T>
  T required(std::string_view name) {
    if (std::optional<T> value = attribute<T>(name)) return *value;
    fail("the attribute {} is missing", quote(name));
  }
  int64_t integer(std::string_view name, int64_t fallback) { return attribute<int64_t>(name).value_or(fallback); }
  bool flag(std::string_view name, bool fallback = false) { return integer(name, fallback ? 1 : 0) != 0; }
  double real(std::string_view name, float fallback) { return attribute<float>(name).value_or(fallback); }
  /// One of `choices`, the first being the default.
  std::string_view choice(std::string_view name, std::initializer_list<std::string_view> choices);
  std::optional<Value> tensor(std::string_view name);
  /// Refuses any value but the default.
  void expect(std::string_view name, int64_t only);
  /// For an attribute that has no bearing on the result.
  void ignore(std::string_view name) { take(name); }

  /// An attribute that the converter never asked for might change the result, so it is refused.
  void refuse_unread_attributes() const;

 private:
  const AttributeProto* take(std::string_view name);
  [[noreturn]] void refuse_unknown_input(size_t index, std::string_view allowed) const;

  const NodeProto& proto_;
  int64_t opset_;
  TensorReader& tensors_;
  const Scope& scope_;
  Arguments inputs_;
  std::vector<std::string_view> read_attributes_;
};

/// Counts a negative axis from the end.
int normalize_axis(int64_t axis, int rank);
/// Likewise, and refuses repeats.
Axes normalize_axes(const Extents& axes, int rank);

inline Shape to_option(const Axes& axes) { return {axes.begin(), axes.end()}; }

/// The number of elements in the axes from `first` up to `end`.
inline Dim count_between(const Shape& shape, int first, int end) {
  return element_count(pick(shape, axis_range(first, end)));
}

void check_rank(const Value& value, RankRange ranks, std::string_view name);

}  // namespace weft::onnx
