// WebNN's opSupportLimits. Every back end runs all that the operator table allows, so one answer serves every context.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/operator.h"

namespace weft {

struct TensorLimits {
  std::string_view name;
  std::vector<DataType> types;
  RankRange ranks;
};

struct OperatorLimits {
  std::string_view name;
  std::vector<TensorLimits> tensors;  ///< The operands, then the results, under the specification's names.
};

struct SupportLimits {
  std::string_view preferred_input_layout;
  int64_t max_tensor_byte_length;
  TensorLimits input, constant, output;
  std::vector<OperatorLimits> operators;  ///< Sorted by name.
};

const SupportLimits& support_limits();

}  // namespace weft
