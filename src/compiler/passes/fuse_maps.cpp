#include <algorithm>

#include "compiler/composer.h"
#include "compiler/match.h"
#include "compiler/passes.h"

namespace weft {
namespace {

using namespace prim;

/// `node` with the Map `producer` computed in place of reading it, or null if that would be too long. Without a
/// producer, only the scalars change.
Value inlined(const Value& node, const Value& producer) {
  Composer composer;
  int produced = 0;
  if (producer) {
    produced =
        composer.append(producer->as<Map>()->expression, [&](int i) { return composer.read(producer->input(i)); });
  }
  composer.append(node->as<Map>()->expression,
                  [&](int i) { return node->input(i) == producer ? produced : composer.read(node->input(i)); });
  return composer.within_limits() ? make(Map{composer.expression()}, composer.inputs(), node->descriptor()) : nullptr;
}

}  // namespace

Value fuse_maps(const Value& node, const Readers& readers) {
  if (!node->is<Map>() || node->is_fixed()) return nullptr;
  for (const Value& input : node->inputs()) {
    // A constant or a broadcast input would be computed over and over.
    if (!input->is<Map>() || input->is_fixed() || input->shape() != node->shape() || !readers.only_one(input)) continue;
    if (Value fused = inlined(node, input)) return fused;
  }
  const auto is_scalar = [](const Value& input) { return scalar_of(input).has_value(); };
  return std::ranges::any_of(node->inputs(), is_scalar) ? inlined(node, nullptr) : nullptr;
}

}  // namespace weft
