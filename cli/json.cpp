#include "json.h"

#include "formats/json.h"

namespace weft::cli {
namespace {

using json::List;
using json::Object;

json::Value ports_json(const std::vector<Port>& ports) {
  List list;
  for (const Port& port : ports) {
    List shape;
    for (const Dim& dim : port.descriptor.shape) {
      const std::string name = dim.name() != nullptr ? *dim.name() : to_string(dim);
      shape.push_back(dim.constant() ? json::Value{Number(*dim.constant())} : json::Value{name});
    }
    const std::string type(port.is_bool ? "bool" : to_string(port.descriptor.type));
    list.push_back({Object{{"name", {port.name}}, {"type", {type}}, {"shape", {shape}}}});
  }
  return {list};
}

json::Value counts_json(const auto& counts) {
  Object object;
  for (const auto& [name, count] : counts) object.push_back({name, {Number(count)}});
  return {object};
}

}  // namespace

std::string to_json(const Inspection& inspection) {
  const auto cost = [&](int64_t Inspection::Cost::* figure) {
    return inspection.cost ? json::Value{Number(*inspection.cost.*figure)} : json::Value{};
  };
  return json::print({Object{{"inputs", ports_json(inspection.inputs)},
                             {"outputs", ports_json(inspection.outputs)},
                             {"operators", counts_json(inspection.operators)},
                             {"parameters", {Number(inspection.parameters)}},
                             {"weight_bytes", {Number(inspection.weight_bytes)}},
                             {"missing_weights", json::list_of(inspection.missing_weights)},
                             {"sizes", counts_json(inspection.sizes)},
                             {"multiply_adds", cost(&Inspection::Cost::multiply_adds)},
                             {"activation_bytes", cost(&Inspection::Cost::activation_bytes)}}});
}

std::string to_json(const cpu::Limits& limits) {
  return json::print({Object{{"instruction_set", {std::string(limits.isa)}},
                             {"flops_per_second", {Number(limits.flops_per_second)}},
                             {"bytes_per_second", {Number(limits.bytes_per_second)}}}});
}

std::string chrome_trace(std::span<const StepProfile> steps) {
  List events;
  for (const StepProfile& step : steps) {
    const Object details = {{"sources", json::list_of(step.sources)},
                            {"result", {step.result}},
                            {"multiply_adds", {Number(step.multiply_adds)}},
                            {"bytes", {Number(step.bytes)}}};
    events.push_back({Object{{"name", {step.kind}},
                             {"ph", {std::string("X")}},  // a complete event, with its times in microseconds
                             {"pid", {Number(1)}},
                             {"tid", {Number(1)}},
                             {"ts", {Number(step.start * 1e6)}},
                             {"dur", {Number(step.seconds * 1e6)}},
                             {"args", {details}}}});
  }
  return json::print({Object{{"traceEvents", {events}}}});
}

}  // namespace weft::cli
