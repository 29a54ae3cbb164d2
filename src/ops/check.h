#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "core/error.h"
#include "ops/call.h"
#include "ops/requirement.h"

namespace weft {

using Descriptors = std::vector<Descriptor>;

/// The most operands in a sequence, or results of a split: WebNN's "valid tensor count".
inline constexpr int64_t kMaxTensorCount = 8192;

/// What a shape rule sees: a call whose arguments each fit the table, but may not yet fit one another.
///
/// Errors leave out the call's place, which the builder adds to all of them.
class Check : public Call {
 public:
  /// `operands` are as in Operation::inputs, with null for one that was left out.
  Check(const Call& call, std::vector<const Descriptor*> operands) : Call(call), operands_(std::move(operands)) {}

  [[nodiscard]] const std::vector<const Descriptor*>& operands() const { return operands_; }
  [[nodiscard]] bool has_operand(std::string_view name) const { return operands_[operand_index(name)] != nullptr; }
  [[nodiscard]] const Descriptor& operand(std::string_view name) const { return *operands_[operand_index(name)]; }
  /// The first operand, whatever its name.
  [[nodiscard]] const Descriptor& input() const { return *operands_[0]; }

  /// Throws if the relation is false, and keeps it for when sizes are bound if that can't be decided yet. `subject` and
  /// `args` say what `found` is; they are formatted only in those two cases.
  template <typename... Args>
  void require(const Dim& found, Relation relation, const Dim& limit, std::string_view subject, const Args&... args) {
    Requirement requirement{found, relation, limit, {}};
    if (requirement.decide().value_or(false)) return;
    requirement.subject = text(subject, args...);
    keep(std::move(requirement));
  }
  /// What `require` has kept.
  [[nodiscard]] const std::vector<Requirement>& requirements() const { return requirements_; }

  /// The option "axis", which must be an axis of the first operand.
  [[nodiscard]] int axis() const;
  /// A list of distinct axes of the first operand, or `fallback` if the option was left out.
  [[nodiscard]] Axes distinct_axes(std::string_view name, Axes fallback) const;
  /// A list option whose items must be at least `least`.
  const Shape& list(std::string_view name, int64_t least);
  /// The same, with exactly `length` items.
  const Shape& list(std::string_view name, int64_t least, int length);

  /// Requires that an operand, unless it was left out, has this shape.
  void require_shape(std::string_view name, const Shape& shape);
  /// Requires that `from`, which is the shape of `subject`, broadcasts to `to`.
  void require_broadcast(std::string_view subject, const Shape& from, const Shape& to);
  /// The shape that all the operands broadcast to.
  Shape broadcast_operands();

 private:
  void keep(Requirement requirement);

  std::vector<const Descriptor*> operands_;
  std::vector<Requirement> requirements_;
};

/// The values of sizes that kernels need to know in advance. Refuses, as not supported, any that depend on named sizes.
Extents fixed_sizes(const Shape& sizes, std::string_view subject);

/// The shape rule of an operator whose result is described as its first operand is.
Descriptors like_input(Check& check);
/// The shape rule of an operator whose operands broadcast together, and whose result has the type of the last.
Descriptors like_broadcast(Check& check);

}  // namespace weft
