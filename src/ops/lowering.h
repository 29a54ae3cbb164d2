#pragma once

#include <string_view>
#include <utility>
#include <vector>

#include "ops/call.h"
#include "primitives/build.h"

namespace weft {

/// What a lowering sees: a call that its shape rule has accepted, with the operands as primitive values.
///
/// Values of a packed type arrive and leave unpacked.
/// Options such as alpha and epsilon are rounded to the working type, not to float16, where 1e-12 would be 0.
class Lowering : public Call {
 public:
  /// `operands` are as in Operation::inputs, with null for one that was left out.
  Lowering(const Call& call, prim::Values operands, std::vector<Descriptor> results)
      : Call(call), operands_(std::move(operands)), results_(std::move(results)) {}

  [[nodiscard]] const prim::Values& operands() const { return operands_; }
  /// Null if it was left out.
  [[nodiscard]] const prim::Value& operand(std::string_view name) const { return operands_[operand_index(name)]; }
  /// The first operand, whatever its name.
  [[nodiscard]] const prim::Value& input() const { return operands_[0]; }
  [[nodiscard]] int axis() const { return static_cast<int>(integer("axis")); }

  /// As the shape rule described them.
  [[nodiscard]] const std::vector<Descriptor>& results() const { return results_; }
  [[nodiscard]] const Descriptor& result() const { return results_[0]; }
  /// Ends a lowering that began with prim::widen: casts its one result back.
  [[nodiscard]] prim::Values narrow(const prim::Value& value) const { return {prim::cast(value, result().type)}; }

 private:
  prim::Values operands_;
  std::vector<Descriptor> results_;
};

inline prim::Value reversed(const prim::Value& x, int axis) {
  return slice_axis(x, axis, x->shape()[axis] - 1, x->shape()[axis], -1);
}

/// The lowering of an operator that is one opcode on its operands.
template <prim::Opcode kOpcode>
prim::Values lower_to(const Lowering& call) {
  return {prim::map(kOpcode, call.operands())};
}

}  // namespace weft
