// The checks that follow from an operator's table entry alone. Errors leave out the call's place.
#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "ops/operator.h"

namespace weft {

/// A value for each of the operator's options, in the table's order: the one that is given, or the default.
std::vector<OptionValue> resolve_options(const Operator& op,
                                         std::span<const std::pair<std::string_view, OptionValue>> given);

/// Checks the count, types and ranks of operands. Those that were left out are null, or missing from the end.
void check_operands(const Operator& op, std::span<const Descriptor* const> operands);

std::vector<DataType> list_types(TypeSet types);

}  // namespace weft
