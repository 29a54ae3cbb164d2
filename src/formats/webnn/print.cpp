// Both forms of a document, with a line for each input, constant and node.

#include "formats/webnn/document.h"

namespace weft::webnn {
namespace {

/// The text form has only these two escapes.
std::string text_string(std::string_view contents) {
  std::string printed = "\"";
  for (const char letter : json::valid_utf8(contents)) {
    if (letter == '"' || letter == '\\') printed += '\\';
    printed += letter;
  }
  return printed + '"';
}

std::string text_value(const json::Value& value) { return json::print(value, text_string); }

std::string text_declaration(const json::Member& member) {
  std::vector<std::string> sizes;
  for (const json::Value& size : member.value["shape"].list()) {
    sizes.push_back(size.is<Number>() ? text_value(size)
                                      : text("dyn({}, {})", text_value(size["name"]), text_value(size["maxSize"])));
  }
  std::string line = text("{}: {}{}", member.key, short_name(parse_data_type(member.value["dataType"])), sizes);
  if (const json::Value* init = member.value.find("init")) {
    const std::string& kind = (*init)["kind"].string();
    line += text(" @{}({})", kind == "inlineBytes" ? "bytes" : kind, text_value(init->object().back().value));
  }
  return line + ';';
}

std::string text_node(const json::Value& node) {
  std::vector<std::string> targets;
  for (const json::Value& name : node["outputs"].list()) targets.push_back(name.string());
  std::vector<std::string> arguments;
  for (const json::Value& operand : node["inputs"].list()) {
    // The reference parser takes the start of a bare trueValue for the literal.
    const std::string& name = operand.string();
    const bool misleads = name.starts_with("true") || name.starts_with("false") || name.starts_with("null");
    arguments.push_back(misleads ? text_string(name) : name);
  }
  for (const auto& [key, value] : node["options"].object()) arguments.push_back(key + '=' + text_value(value));
  return text("{} = {}({});", targets.size() == 1 ? targets[0] : text("{}", targets), node["op"].string(),
              join(arguments));
}

std::string print_text(const json::Value& document) {
  std::string printed = text("webnn_graph {} v{} {{\n", text_value(document["name"]), text_value(document["version"]));
  const auto block = [&](std::string_view keyword, const auto& items, const auto& print_item) {
    if (items.empty()) return;
    printed += text("  {} {{\n", keyword);
    for (const auto& item : items) printed += text("    {}\n", print_item(item));
    printed += "  }\n";
  };
  block("inputs", document["inputs"].object(), text_declaration);
  block("consts", document["consts"].object(), text_declaration);
  block("nodes", document["nodes"].list(), text_node);
  block("outputs", document["outputs"].object(), [](const json::Member& output) { return output.key + ';'; });
  printed += "}\n";
  if (const json::Value* extras = document.find(kExtrasKey)) {
    printed += text("{}{}\n", kExtrasComment, json::print(*extras));
  }
  return printed;
}

/// The outer `levels` of lists and objects have a line for each item.
std::string print_json(const json::Value& value, int levels, const std::string& indent) {
  const std::string inner = indent + "  ";
  std::vector<std::string> lines;
  if (levels > 0 && value.is<json::Object>()) {
    for (const auto& [key, item] : value.object()) {
      lines.push_back(text("{}{}: {}", inner, json::quoted(key), print_json(item, levels - 1, inner)));
    }
  } else if (levels > 0 && value.is<json::List>()) {
    for (const json::Value& item : value.list()) lines.push_back(inner + print_json(item, levels - 1, inner));
  }
  if (lines.empty()) return json::print(value);
  return text(value.is<json::List>() ? "[\n{}\n{}]" : "{{\n{}\n{}}}", join(lines, ",\n"), indent);
}

}  // namespace

std::string print_document(const json::Value& document, Form form) {
  return form == Form::kText ? print_text(document) : print_json(document, 2, "") + '\n';
}

}  // namespace weft::webnn
