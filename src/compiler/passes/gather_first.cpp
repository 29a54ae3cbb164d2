#include <algorithm>

#include "compiler/passes.h"
#include "compiler/stored_weights.h"
#include "primitives/build.h"

namespace weft {

using namespace prim;

namespace {

/// Whether a constant is computed from one that takes less memory, by steps that keep the rows of its first axis apart.
bool is_expanded(const Value& table, int depth = 0) {
  constexpr int kMaxDepth = 8;
  if (depth == kMaxDepth || !table->is<Reshape, Unpack, Map>()) return false;
  return std::ranges::any_of(table->inputs(), [&](const Value& source) {
    if (source->rank() < 2 || source->shape()[0] != table->shape()[0]) return false;
    const bool is_whole = table->is<Unpack>() || element_count(source->shape()) == element_count(table->shape());
    return is_whole && (byte_size(source->type()) < byte_size(DataType::kFloat32) || is_expanded(source, depth + 1));
  });
}

Value take_rows(const Value& table, const Value& indices, const std::string& error_place) {
  const Dim& rows = table->shape()[0];
  if (!is_expanded(table)) return gather(table, indices, 0, error_place);
  Values inputs = table->inputs();
  for (Value& input : inputs) {
    if (input->shape()[0] == rows) input = take_rows(input, indices, error_place);
  }
  Descriptor result = table->descriptor();
  result.shape[0] = indices->shape()[0];
  return make(table->primitive(), std::move(inputs), std::move(result));
}

}  // namespace

Value gather_first(const Value& node, const Readers& /*readers*/) {
  const auto* lookup = node->as<Gather>();
  if (lookup == nullptr || lookup->axis != 0 || node->is_fixed()) return nullptr;
  const Value& table = node->input(0);
  if (!is_large_constant(table) || table->shape()[0] == 1 || !is_expanded(table)) return nullptr;
  const Value indices = reshape(node->input(1), {element_count(node->input(1)->shape())});
  return reshape(take_rows(table, indices, lookup->error_place), node->shape());
}

}  // namespace weft
