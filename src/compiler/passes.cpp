#include "compiler/passes.h"

#include <utility>

namespace weft {

prim::Values optimize(prim::Values outputs, bool has_integer_products) {
  const auto integers = [&](const prim::Value& node, const Readers& readers) {
    return has_integer_products ? multiply_integers(node, readers) : nullptr;
  };
  // Epilogues are fused twice. Before Maps merge, each of two products that meet in a sum keeps its own bias.
  // Afterwards, a chain that reads a product twice, such as x * sigmoid(x), has become its only reader.
  return rewrite(std::move(outputs),
                 {sink_narrowing, gather_first, integers, simplify_powers, recognize, sink_transposes, absorb_padding,
                  fold_scales, fuse_epilogue, fuse_maps, fuse_epilogue});
}

}  // namespace weft
