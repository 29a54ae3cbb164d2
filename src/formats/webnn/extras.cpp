#include "formats/webnn/extras.h"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "ops/check.h"

namespace weft::webnn {
namespace {

/// Indexed by Relation.
constexpr std::array<std::string_view, 4> kRelationNames = {"equals", "atLeast", "atMost", "broadcastsTo"};

constexpr std::array kPortLists = {std::pair{"boolInputs", &Signature::inputs},
                                   std::pair{"boolOutputs", &Signature::outputs}};

json::Object write_condition(const Requirement& requirement, const SizeWriter& sizes) {
  return {{"found", sizes.write(requirement.found)},
          {"relation", {std::string(kRelationNames[static_cast<size_t>(requirement.relation)])}},
          {"limit", sizes.write(requirement.limit)}};
}

/// The conditions that a reader gets back from the shape rules.
std::set<std::string> implied_conditions(const Graph& graph, const SizeWriter& sizes) {
  std::set<std::string> conditions;
  for (const Operation& operation : graph.operations) {
    std::vector<const Descriptor*> operands;
    for (const auto& id : operation.inputs) operands.push_back(id ? &graph[*id].descriptor : nullptr);
    Check check(operation.call, std::move(operands));
    operation.call.op->infer(check);
    for (const Requirement& kept : check.requirements()) conditions.insert(json::print({write_condition(kept, sizes)}));
  }
  return conditions;
}

Requirement read_requirement(const json::Value& entry, const SizeReader& sizes) {
  const auto* relation = std::ranges::find(kRelationNames, entry["relation"].string());
  if (relation == kRelationNames.end()) entry["relation"].reject_as_not("one of " + join(kRelationNames));
  // It goes into messages as it is.
  std::string subject = entry["subject"].string();
  std::erase_if(subject, [](unsigned char letter) { return letter < ' '; });
  return {sizes.read(entry["found"]), static_cast<Relation>(relation - kRelationNames.begin()),
          sizes.read(entry["limit"]), std::move(subject)};
}

}  // namespace

json::Value write_extras(const Graph& graph, const Signature& ports, const SizeWriter& sizes) {
  json::Object extras;
  for (const auto& [key, list] : kPortLists) {
    std::vector<std::string> names;
    for (const Port& port : ports.*list) {
      if (port.is_bool) names.push_back(port.name);
    }
    if (!names.empty()) extras.push_back({key, json::list_of(names)});
  }

  json::List requirements;
  const std::set<std::string> implied = implied_conditions(graph, sizes);
  for (const Requirement& requirement : graph.signature.requirements) {
    json::Object entry = write_condition(requirement, sizes);
    if (implied.contains(json::print({entry}))) continue;
    entry.push_back({"subject", {requirement.subject}});
    requirements.push_back({std::move(entry)});
  }
  if (!requirements.empty()) extras.push_back({"requirements", {std::move(requirements)}});
  return extras.empty() ? json::Value() : json::Value{std::move(extras)};
}

void read_extras(const json::Value& extras, const SizeReader& sizes, Signature& signature) {
  for (const auto& [key, list] : kPortLists) {
    for (const json::Value& name : extras.list_or_empty(key)) {
      const auto port = std::ranges::find(signature.*list, name.string(), &Port::name);
      if (port == (signature.*list).end() || port->descriptor.type != DataType::kUint8) {
        name.reject_as_not("the name of a uint8 input or output");
      }
      port->is_bool = true;
    }
  }
  for (const json::Value& entry : extras.list_or_empty("requirements")) {
    signature.requirements.push_back(read_requirement(entry, sizes));
  }
}

}  // namespace weft::webnn
