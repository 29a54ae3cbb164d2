#include <algorithm>
#include <span>

#include "compiler/composer.h"
#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

std::span<const Dim> rows_of(const Value& value) { return std::span(value->shape()).first(value->rank() - 1); }

/// Whether `input` broadcasts in one of the ways that an Epilogue allows.
bool fits_epilogue(const Value& input, const Value& result) {
  const Dim& columns = input->shape().back();
  return (columns == 1 || columns == result->shape().back()) &&
         (element_count(rows_of(input)) == 1 || std::ranges::equal(rows_of(input), rows_of(result)));
}

/// The node behind `input` that could take an epilogue. It may stand behind a reshape that only regroups rows.
Value find_host(const Value& input, const Readers& readers) {
  const Value& host = input->is<Reshape>() ? input->input() : input;
  const bool suits = host->is<MatMul, IntegerMatMul, Conv, Normalize, Interpolate>() && !host->is_fixed() &&
                     readers.only_one(input) && readers.only_one(host) && host->shape().back() == input->shape().back();
  return suits ? host : nullptr;
}

Value attach(const Value& map, const Value& input, const Value& host) {
  const auto own_inputs_end = host->inputs().end() - host->epilogue().input_count;
  Composer composer;
  int result = composer.read(host);
  if (!host->epilogue().expression.empty()) {
    result = composer.append(host->epilogue().expression,
                             [&](int i) { return composer.read(i == 0 ? host : own_inputs_end[i - 1]); });
  }
  composer.append(map->as<Map>()->expression,
                  [&](int i) { return map->input(i) == input ? result : composer.read(map->input(i)); });
  if (!composer.within_limits()) return nullptr;

  const Values extra(composer.inputs().begin() + 1, composer.inputs().end());
  const Value fused = make(host->primitive(), concatenated(Values(host->inputs().begin(), own_inputs_end), extra),
                           host->descriptor(), {composer.expression(), static_cast<int>(extra.size())});
  return reshape(fused, map->shape());
}

}  // namespace

Value fuse_epilogue(const Value& node, const Readers& readers) {
  if (!node->is<Map>() || node->rank() == 0) return nullptr;
  if (!std::ranges::all_of(node->inputs(), [&](const Value& input) { return fits_epilogue(input, node); })) {
    return nullptr;
  }
  for (const Value& input : node->inputs()) {
    const Value host = input->descriptor() == node->descriptor() ? find_host(input, readers) : nullptr;
    if (Value fused = host ? attach(node, input, host) : nullptr) return fused;
  }
  return nullptr;
}

}  // namespace weft
