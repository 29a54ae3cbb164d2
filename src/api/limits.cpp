#include "api/limits.h"

#include <algorithm>

#include "ops/arguments.h"

namespace weft {
namespace {

/// Results have the types and ranks of the first operand, except as said here.
std::vector<TensorLimits> result_limits(const Operator& op) {
  const auto is = [&](std::initializer_list<std::string_view> names) { return std::ranges::count(names, op.name) > 0; };
  const auto types_of = [&](size_t operand) { return list_types(op.operands[operand].types); };
  if (is({"iota", "sizes"})) return {{"output", {DataType::kInt64}, {1, 1}}};
  if (is({"randomUniform"})) return {{"output", {DataType::kFloat32}, {}}};
  const std::vector<DataType> types = types_of(0);
  const RankRange ranks = op.operands[0].ranks;
  const RankRange any_rank;

  if (is({"equal", "notEqual", "greater", "greaterOrEqual", "lesser", "lesserOrEqual", "isNaN", "isInfinite"})) {
    return {{"output", {DataType::kUint8}, ranks}};
  }
  if (is({"argMin", "argMax"})) return {{"output", {DataType::kInt32, DataType::kInt64}, any_rank}};
  if (is({"gather", "gatherND"})) return {{"output", types, any_rank}};
  if (is({"cast", "bitCast"})) return {{"output", list_types(kAnyType), ranks}};
  if (is({"where", "dequantizeLinear"})) return {{"output", types_of(1), ranks}};
  if (is({"quantizeLinear"})) return {{"output", types_of(2), ranks}};
  if (is({"shape"})) return {{"output", {DataType::kUint32}, {1, 1}}};
  if (is({"topK"})) return {{"output0", types, ranks}, {"output1", {DataType::kInt64}, ranks}};
  if (is({"nonMaxSuppression"})) return {{"output", {DataType::kInt64}, ranks}};
  if (is({"split"})) return {{"outputs", types, ranks}};
  if (is({"gru"})) return {{"output0", types, ranks}, {"output1", types, {4, 4}}};
  if (is({"lstm"})) return {{"output0", types, ranks}, {"output1", types, ranks}, {"output2", types, {4, 4}}};
  if (is({"lstmCell"})) return {{"output0", types, ranks}, {"output1", types, ranks}};
  return {{"output", types, ranks}};
}

SupportLimits gather_limits() {
  const std::vector<DataType> types = list_types(kAnyType | TypeSet{DataType::kInt4, DataType::kUint4});
  // The CPU back end's convolutions and pools are channels-last.
  SupportLimits limits{"nhwc", kMaxTensorBytes, {"input", types, {}}, {"constant", types, {}}, {"output", types, {}},
                       {}};
  for (const Operator& op : all_operators()) {
    std::vector<TensorLimits> operands;
    for (const OperandSpec& spec : op.operands) operands.push_back({spec.name, list_types(spec.types), spec.ranks});
    limits.operators.push_back({op.name, concatenated(std::move(operands), result_limits(op))});
  }
  return limits;
}

}  // namespace

const SupportLimits& support_limits() {
  static const SupportLimits limits = gather_limits();
  return limits;
}

}  // namespace weft
