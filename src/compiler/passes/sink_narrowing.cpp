#include <algorithm>
#include <array>

#include "compiler/match.h"
#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

bool is_narrowed(const Value& value) { return is_op(value, Opcode::kNarrow); }

/// Whether a small change in an argument makes only a small one in the result.
bool is_continuous(Opcode opcode) {
  constexpr std::array kSteps = {Opcode::kCast,  Opcode::kNarrow,    Opcode::kSign,     Opcode::kCeil,
                                 Opcode::kFloor, Opcode::kRoundEven, Opcode::kRemainder};
  return std::ranges::count(kSteps, opcode) == 0;
}

}  // namespace

Value sink_narrowing(const Value& node, const Readers& /*readers*/) {
  if (is_op(node, Opcode::kCast) && node->type() == DataType::kFloat32 && node->input()->type() == DataType::kFloat16) {
    if (const auto scalar = scalar_of(node->input())) return with_rank(literal(node->type(), *scalar), node->rank());
    return is_narrowed(node->input()) ? node->input()->input() : nullptr;
  }
  if (node->type() != DataType::kFloat16) return nullptr;

  Values inputs = node->inputs();
  const auto is_half = [](const Value& input) { return input->type() == DataType::kFloat16; };
  if (const auto* elementwise = node->as<Map>()) {
    const Opcode opcode = elementwise->expression.back().opcode;
    if (!is_continuous(opcode)) return nullptr;
    for (Value& input : inputs) {
      if (is_half(input)) input = widen(input);
    }
    return cast(map(opcode, std::move(inputs)), node->type());
  }
  // What only moves elements is cheaper in float16, unless they were float32 just before.
  if (!node->is_view() && !node->is<Concat, Pad, Gather>()) return nullptr;
  for (Value& input : inputs) {
    if (is_half(input) && !is_narrowed(input)) return nullptr;
    if (is_half(input)) input = input->input();
  }
  return cast(make(node->primitive(), std::move(inputs), {DataType::kFloat32, node->shape()}), node->type());
}

}  // namespace weft
