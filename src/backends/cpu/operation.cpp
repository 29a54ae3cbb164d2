#include "backends/cpu/operation.h"

#include <utility>

#include "primitives/describe.h"

namespace weft::cpu {

Operation::Operation(Method chosen, Dim products) : method(std::move(chosen)) {
  kind = std::visit([](const auto& held) { return held.kKind; }, method);
  multiply_adds = std::move(products);
}

prim::Value make(Method method, prim::Values inputs, Descriptor result) {
  return prim::make(std::make_shared<Operation>(std::move(method)), std::move(inputs), std::move(result));
}

prim::Value replace(const prim::Value& node, Method method, prim::Values inputs) {
  inputs.insert(inputs.end(), node->inputs().end() - node->epilogue().input_count, node->inputs().end());
  return prim::make(std::make_shared<Operation>(std::move(method), multiply_adds(*node)), std::move(inputs),
                    node->descriptor(), node->epilogue());
}

}  // namespace weft::cpu
