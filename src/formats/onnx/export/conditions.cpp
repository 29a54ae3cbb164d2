#include "formats/onnx/export/conditions.h"

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "formats/onnx/export/nodes.h"
#include "ops/check.h"

namespace weft::onnx::exporter {
namespace {

std::vector<Requirement> requirements_of(const Graph& graph, const Operation& operation) {
  if (operation.control) return {};
  std::vector<const Descriptor*> operands;
  for (const std::optional<OperandId>& id : operation.inputs) operands.push_back(id ? &graph[*id].descriptor : nullptr);
  Check check(operation.call, operands);
  operation.call.op->infer(check);
  return check.requirements();
}

/// Whether it only keeps a size within the range that weftnn has for all of them.
bool is_size_limit(const Requirement& requirement) {
  return (requirement.relation == Relation::kAtLeast && requirement.limit == 0) ||
         (requirement.relation == Relation::kAtMost && requirement.limit == std::numeric_limits<int32_t>::max());
}

Value is_broken(Writer& writer, const Requirement& requirement) {
  const Values sides = {writer.size(requirement.found), writer.size(requirement.limit)};
  if (requirement.relation == Relation::kAtLeast) return test("Less", sides);
  if (requirement.relation == Relation::kAtMost) return test("Greater", sides);
  const Value equal = test("Equal", sides);
  const bool may_be_one = requirement.relation == Relation::kBroadcastsTo;
  return test("Not", {may_be_one ? test("Or", {equal, test("Equal", {sides[0], writer.size(1)})}) : equal});
}

}  // namespace

Value provided_that(const Value& x, const Graph& graph, const Block& block) {
  std::vector<Requirement> requirements = block.requirements;
  std::erase_if(requirements, is_size_limit);
  for (size_t i = 0; i < block.operations.size() && !requirements.empty(); ++i) {
    for (const Requirement& own : requirements_of(graph, block.operations[i])) {
      std::erase_if(requirements, [&](const Requirement& other) {
        return other.found == own.found && other.relation == own.relation && other.limit == own.limit;
      });
    }
  }
  if (requirements.empty()) return x;

  // ONNX has no assertion, but an index out of range is an error that names its node.
  Writer& writer = *x.writer;
  Value sum = writer.size(1);
  for (const Requirement& requirement : requirements) {
    const Value index = cast(is_broken(writer, requirement), Element::kInt64);
    sum = sum + writer.labelled(requirement.subject, [&] { return Values{gather(writer.sizes({0}), index, 0)}; })[0];
  }
  // An engine would drop nodes that lead to no output.
  return where(cast(sum, Element::kBool), x, x);
}

}  // namespace weft::onnx::exporter
