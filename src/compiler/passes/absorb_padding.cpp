#include "compiler/passes.h"

namespace weft {

using namespace prim;

Value absorb_padding(const Value& node, const Readers& /*readers*/) {
  if (!node->is<Conv>() || !node->input()->is<Pad>()) return nullptr;
  const Value& padded = node->input();
  const Pad& pad = *padded->as<Pad>();
  const Axes batch_and_channels = {0, 3};
  if (pad.value.as<double>() != 0) return nullptr;
  if (pick(padded->shape(), batch_and_channels) != pick(padded->input()->shape(), batch_and_channels)) return nullptr;

  // The padding at the far ends needs no record: the result's shape implies it.
  Conv conv = *node->as<Conv>();
  for (const int axis : {0, 1}) conv.window.padding[axis] = conv.window.padding[axis] + pad.before[axis + 1];
  return make(conv, {padded->input(), node->input(1)}, node->descriptor());
}

}  // namespace weft
