#include "backends/cpu/steps/steps.h"

namespace weft::cpu {

void add_steps(Planner& planner) {
  std::visit(
      [&]<typename P>(const P& primitive) {
        if constexpr (std::is_same_v<P, prim::Native>) {
          std::visit([&](const auto& method) { plan(planner, method); },
                     static_cast<const Operation&>(*primitive).method);
        } else if constexpr (requires { plan(planner, primitive); }) {
          plan(planner, primitive);
        } else {
          ensure(false, "inputs, views and products are dealt with before steps are made");
        }
      },
      planner.node().primitive());
}

}  // namespace weft::cpu
