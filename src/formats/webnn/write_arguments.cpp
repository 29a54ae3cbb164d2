#include <algorithm>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "formats/webnn/arguments.h"

namespace weft::webnn {
namespace {

/// Only an extension's option gets here without being finite, so the strings never reach another reader.
json::Value write_number(Number number) {
  const auto value = number.as<double>();
  if (std::isfinite(value)) return {number};
  if (std::isnan(value)) return {"NaN"};
  return {value > 0 ? "Infinity" : "-Infinity"};
}

json::Value write_option(OptionKind kind, const OptionValue& option, const SizeWriter& sizes) {
  return std::visit(
      [&]<typename T>(const T& value) -> json::Value {
        if constexpr (std::is_same_v<T, Number>) {
          return write_number(value);
        } else if constexpr (std::is_same_v<T, DataType>) {
          return {std::string(to_string(value))};
        } else if constexpr (std::is_same_v<T, Shape>) {
          return kind == OptionKind::kSize ? sizes.write(value[0]) : sizes.write(value);
        } else if constexpr (std::is_same_v<T, std::vector<double>> || std::is_same_v<T, std::vector<std::string>>) {
          return json::list_of(value);
        } else {
          return {value};
        }
      },
      option);
}

json::Value& member(json::Value& object, std::string_view key) {
  return std::ranges::find(std::get<json::Object>(object.data), key, &json::Member::key)->value;
}

}  // namespace

json::Object write_options(const Call& call, const SizeWriter& sizes) {
  json::Object options;
  for (size_t i = 0; i < call.options.size(); ++i) {
    const OptionSpec& spec = call.op->options[i];
    json::Value value = write_option(spec.kind, call.options[i], sizes);
    const std::string printed = json::print(value);
    // rustnn takes some flags to be off that WebNN has on, such as resetAfter.
    if (printed != "true" && printed == json::print(write_option(spec.kind, spec.fallback, sizes))) continue;
    options.push_back(
        {std::string(call.op->name == "cast" && spec.name == "dataType" ? "to" : spec.name), std::move(value)});
  }
  return options;
}

void number_optional_operands(json::Value& document, Form form) {
  std::map<std::string, int64_t> indices;
  for (const std::string& name : operand_table(document, form)) indices.emplace(name, indices.size());
  for (json::Value& node : std::get<json::List>(member(document, "nodes").data)) {
    const Operator& op = *find_operator(node["op"].string());
    for (auto& [key, value] : std::get<json::Object>(member(node, "options").data)) {
      if (op.extension || std::ranges::count(op.operands, key, &OperandSpec::name) == 0) continue;
      // A value that happens to be named after the index would be taken for it.
      const int64_t index = indices.at(value.string());
      if (!indices.contains(numbered_name(index)) || value.string() == numbered_name(index)) value = {Number(index)};
    }
  }
}

}  // namespace weft::webnn
