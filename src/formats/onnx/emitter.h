// Makes builder calls, and evaluates at once those on small known values. This is how a model's shape arithmetic turns
// into dimensions, and leaves nothing to run.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/onnx/symbolic.h"
#include "formats/onnx/types.h"
#include "graph/builder.h"

namespace weft::onnx {

struct Sequence;

/// An operand, with what is known about it at load.
struct Value : Descriptor {
  OperandId id{};
  bool is_bool = false;
  std::optional<Tensor> constant{};
  /// The elements, if they are few, whole, and depend on nothing but named sizes.
  std::optional<Shape> elements{};
  /// A call's results take this over from an operand of their storage type.
  Emulated emulates = Emulated::kNone;
  /// If this is set, the value is no operand, and the other members mean nothing.
  std::shared_ptr<const Sequence> sequence{};
};

/// Refuses a sequence.
const Value& as_tensor(const Value& value);

inline InnerType type_of(const Value& value) { return {{value.type, value.is_bool}, value.emulates}; }

/// Says which of ONNX's types the value's storage stands for.
inline Value typed(Value value, const InnerType& type) {
  value.is_bool = type.is_bool;
  value.emulates = type.emulates;
  return value;
}

using Values = std::vector<Value>;
using Arguments = std::vector<std::optional<Value>>;

class Emitter {
 public:
  /// Every call gets `label`.
  Emitter(Builder& builder, std::string label) : builder_(builder), label_(std::move(label)) {}

  Value constant(Tensor tensor);
  Value scalar(DataType type, Number number) { return constant(Tensor::scalar(type, number)); }
  /// A tensor that holds `elements`.
  Value sizes(const Descriptor& descriptor, const Shape& elements);

  /// The elements of a small integer tensor. Those that aren't known at load become late sizes, which may be negative
  /// and are clamped to kMaxReadSize. That cuts the run in two, so it is only for values that shapes depend on.
  Shape read_sizes(const Value& integers);

  Values call_many(std::string_view op, const Arguments& operands, const Options& options = {});
  Value call(std::string_view op, const Arguments& operands, const Options& options = {}) {
    return call_many(op, operands, options).front();
  }
  /// A binary operator whose second operand is a number.
  Value call_with(std::string_view op, const Value& x, Number number) { return call(op, {x, scalar(x.type, number)}); }

  // These make no call if it would change nothing.
  Value reshape(const Value& x, const Shape& shape);
  Value expand(const Value& x, const Shape& shape);
  Value cast(const Value& x, DataType type);

  /// Applies `rule` to each element of the broadcast operands, if they are all known integers.
  std::optional<Value> fold_elements(ElementRule rule, const Arguments& operands, const Descriptor& result);

  /// `subject` completes "... is 3, but must be at most 2".
  void require(const Dim& found, Relation relation, const Dim& limit, std::string_view subject);

  [[nodiscard]] Builder& builder() const { return builder_; }
  [[nodiscard]] const std::string& label() const { return label_; }
  /// How errors name what is being emitted.
  [[nodiscard]] std::string place() const { return text("node {}", quote(label_)); }

 private:
  Shape trace_sizes(OperandId id, int depth);

  // Each of these gives the results of `operation` as known values, or none.
  Values fold(const Operation& operation, const Arguments& operands);
  Values fold_constants(const Operation& operation, const Arguments& operands);
  Values fold_movement(const Operation& operation, const Arguments& operands);
  std::optional<Value> fold_arithmetic(const Operation& operation, const Arguments& operands);

  Builder& builder_;
  std::string label_;
};

}  // namespace weft::onnx
