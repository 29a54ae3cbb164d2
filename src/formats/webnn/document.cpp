#include "formats/webnn/document.h"

#include <algorithm>

#include "ops/arguments.h"

namespace weft::webnn {
namespace {

bool is_upper(char letter) { return letter >= 'A' && letter <= 'Z'; }

bool is_letter(char letter) { return is_upper(letter) || (letter >= 'a' && letter <= 'z'); }

}  // namespace

Form form_of(const TextFile& file) {
  const size_t first = file.text().find_first_not_of(" \t\r\n");
  return first != std::string_view::npos && file.text()[first] == '{' ? Form::kJson : Form::kText;
}

json::Value parse_document(const TextFile& file) {
  json::Value document = form_of(file) == Form::kJson ? json::parse(file) : parse_text(file);
  if (const json::Value* format = document.find("format"); format == nullptr || format->string() != kFormatName) {
    document.place.reject("this is not a graph, whose \"format\" would be {}", quote(kFormatName));
  }
  if (const json::Value& version = document["version"]; version.integer() != 1 && version.integer() != 2) {
    fail(ErrorCode::kNotSupported, "{}: version {} is not supported; 1 and 2 are", version.place, version.integer());
  }
  return document;
}

std::vector<std::string> operand_table(const json::Value& document, Form form) {
  std::vector<std::string> table;
  for (const std::string_view block : {"inputs", "consts"}) {
    const auto first = std::ssize(table);
    for (const json::Member& declaration : document.object_or_empty(block)) table.push_back(declaration.key);
    std::ranges::sort(table.begin() + first, table.end(), {},
                      [&](const std::string& name) { return form == Form::kText ? sanitized(name) : name; });
  }
  for (const json::Value& node : document.list_or_empty("nodes")) {
    for (const json::Value& name : result_names(node)) table.push_back(name.string());
  }
  return table;
}

const std::string* weights_reference(const json::Member& constant) {
  const json::Value* init = constant.value.find("init");
  if (init == nullptr) return &constant.key;
  return (*init)["kind"].string() == "weights" ? &(*init)["ref"].string() : nullptr;
}

json::List result_names(const json::Value& node) {
  return node.find("outputs") != nullptr ? node["outputs"].list() : json::List{node["id"]};
}

DataType parse_data_type(const json::Value& name) {
  for (const DataType type : every_type()) {
    if (folded(name.string()) == to_string(type)) return type;
  }
  name.reject_as_not("one of " + join(every_type()));
}

std::vector<DataType> every_type() { return list_types(kAnyType | TypeSet{DataType::kInt4, DataType::kUint4}); }

std::string short_name(DataType type) {
  const std::string_view name = to_string(type);
  return text("{}{}", name.front(), name.substr(name.find('t') + 1));  // after "float", "int" or "uint"
}

bool starts_name(char letter) { return is_letter(letter) || letter == '_' || letter == '/' || letter == '$'; }

bool continues_name(char letter) {
  return (starts_name(letter) && letter != '$') || (letter >= '0' && letter <= '9') || letter == '.';
}

std::string sanitized(std::string name) {
  for (size_t at = name.find("::"); at != std::string::npos; at = name.find("::", at)) name[at] = name[at + 1] = '_';
  std::ranges::replace(name, '.', '_');
  return name;
}

std::string folded(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    if (letter != '_') result += is_upper(letter) ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return result;
}

}  // namespace weft::webnn
