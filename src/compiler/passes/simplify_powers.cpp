#include "compiler/match.h"
#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {

using namespace prim;

Value simplify_powers(const Value& node, const Readers& /*readers*/) {
  if (!is_op(node, Opcode::kPow)) return nullptr;
  const double exponent = scalar_of(node->input(1)).value_or(0).as<double>();
  if (exponent != 2 && exponent != 3) return nullptr;
  const Value x = widen(node->input(0));
  return cast(exponent == 2 ? x * x : x * x * x, node->type());
}

}  // namespace weft
