#include "json.h"

#include <nlohmann/json.hpp>

namespace weft::cli {
namespace {

using Json = nlohmann::ordered_json;

/// A model's names need not be UTF-8.
std::string dump(const Json& json, int indent) { return json.dump(indent, ' ', false, Json::error_handler_t::replace); }

Json ports_json(const std::vector<Port>& ports) {
  Json list = Json::array();
  for (const Port& port : ports) {
    Json shape = Json::array();
    for (const Dim& dim : port.descriptor.shape) {
      shape.push_back(dim.constant() ? Json(*dim.constant())
                                     : Json(dim.name() != nullptr ? *dim.name() : to_string(dim)));
    }
    list.push_back(
        {{"name", port.name}, {"type", port.is_bool ? "bool" : to_string(port.descriptor.type)}, {"shape", shape}});
  }
  return list;
}

}  // namespace

std::string to_json(const Inspection& inspection) {
  Json sizes = Json::object();
  for (const auto& [name, size] : inspection.sizes) sizes[name] = size;
  const std::optional<Inspection::Cost>& cost = inspection.cost;
  return dump({{"inputs", ports_json(inspection.inputs)},
               {"outputs", ports_json(inspection.outputs)},
               {"operators", inspection.operators},
               {"parameters", inspection.parameters},
               {"weight_bytes", inspection.weight_bytes},
               {"missing_weights", inspection.missing_weights},
               {"sizes", sizes},
               {"multiply_adds", cost ? Json(cost->multiply_adds) : Json()},
               {"activation_bytes", cost ? Json(cost->activation_bytes) : Json()}},
              2);
}

std::string to_json(const cpu::Limits& limits) {
  return dump({{"instruction_set", limits.isa},
               {"flops_per_second", limits.flops_per_second},
               {"bytes_per_second", limits.bytes_per_second}},
              2);
}

std::string chrome_trace(std::span<const StepProfile> steps) {
  Json events = Json::array();
  for (const StepProfile& step : steps) {
    const Json details = {{"sources", step.sources},
                          {"result", step.result},
                          {"multiply_adds", step.multiply_adds},
                          {"bytes", step.bytes}};
    events.push_back({{"name", step.kind},
                      {"ph", "X"},
                      {"pid", 1},
                      {"tid", 1},
                      {"ts", step.start * 1e6},
                      {"dur", step.seconds * 1e6},
                      {"args", details}});
  }
  return dump({{"traceEvents", events}}, -1);
}

}  // namespace weft::cli
