// The grammar of the text form.
#include <set>
#include <utility>

#include "formats/webnn/document.h"
#include "formats/webnn/scanner.h"

namespace weft::webnn {
namespace {

class TextParser {
 public:
  explicit TextParser(const TextFile& file) : file_(file), in_(file) {}

  json::Value document() && {
    const Place start = in_.place();
    in_.expect("webnn_graph");
    const json::Value name = in_.string();
    in_.expect("v");
    const json::Value version = in_.number();
    in_.accept("@quantized");
    in_.expect("{");
    // As in the reference parser, the last brace may be missing or repeated.
    while (!in_.at_end()) {
      if (!in_.accept("}")) block();
    }

    json::Object members = {{"format", {std::string(kFormatName)}}, {"version", version}, {"name", name}};
    members.push_back({"inputs", {std::move(inputs_), start}});
    members.push_back({"consts", {std::move(consts_), start}});
    members.push_back({"nodes", {std::move(nodes_), start}});
    members.push_back({"outputs", {std::move(outputs_), start}});
    if (const auto extras = in_.extras()) members.push_back({std::string(kExtrasKey), json::parse(file_, *extras)});
    return {std::move(members), start};
  }

 private:
  void block() {
    using Rule = void (TextParser::*)();
    for (const auto& [keyword, statement] : {std::pair<std::string_view, Rule>{"inputs", &TextParser::input},
                                             {"consts", &TextParser::constant},
                                             {"nodes", &TextParser::node},
                                             {"outputs", &TextParser::output}}) {
      if (!in_.accept(keyword)) continue;
      in_.expect("{");
      while (!in_.accept("}")) (this->*statement)();
      return;
    }
    in_.reject_as_not("inputs, consts, nodes or outputs");
  }

  /// Items with commas between them, in brackets.
  void sequence(std::string_view open, std::string_view close, const auto& item) {
    in_.expect(open);
    if (in_.accept(close)) return;
    do {
      item();
    } while (in_.accept(","));
    if (!in_.accept(close)) in_.reject_as_not(text("\",\" or {}", quote(close)));
  }

  json::Value list(const auto& item) {
    const Place start = in_.place();
    json::List items;
    sequence("[", "]", [&] { items.push_back(item()); });
    return {std::move(items), start};
  }

  void input() {
    const json::Value name = in_.name();
    inputs_.push_back({name.string(), {type(), name.place}});
    in_.expect(";");
  }

  void constant() {
    const json::Value name = in_.name();
    json::Object members = type();
    members.push_back({"init", {}});
    while (in_.at("@")) {
      const Place start = in_.place();
      members.back().value = {initializer(), start};
    }
    in_.expect(";");
    consts_.push_back({name.string(), {std::move(members), name.place}});
  }

  json::Object type() {
    in_.expect(":");
    const Place start = in_.place();
    std::vector<std::string> known;
    for (const DataType type : every_type()) {
      if (!in_.accept(known.emplace_back(short_name(type)))) continue;
      return {{"dataType", {std::string(to_string(type)), start}}, {"shape", list([&] { return dimension(); })}};
    }
    in_.reject_as_not(text("a data type ({})", join(known)));
  }

  json::Value dimension() {
    if (in_.at_number()) return in_.number();
    const Place start = in_.place();
    if (!in_.accept("dyn")) in_.reject_as_not("a number or dyn(\"name\", bound)");
    in_.expect("(");
    const json::Value name = in_.string();
    in_.expect(",");
    const json::Value bound = in_.number();
    in_.expect(")");
    return {json::Object{{"name", name}, {"maxSize", bound}}, start};
  }

  json::Object initializer() {
    const auto call = [&](const char* kind, const char* key, const auto& argument) {
      json::Object members = {{"kind", {kind}}};
      in_.expect("(");
      members.push_back({key, argument()});
      in_.expect(")");
      return members;
    };
    if (in_.accept("@weights")) return call("weights", "ref", [&] { return in_.string(); });
    if (in_.accept("@scalar")) return call("scalar", "value", [&] { return in_.number(); });
    if (in_.accept("@bytes")) return call("inlineBytes", "bytes", [&] { return bytes(); });
    in_.reject_as_not("@weights, @scalar or @bytes");
  }

  json::Value bytes() {
    const Place start = in_.place();
    json::Bytes items;
    sequence("[", "]", [&] { items.push_back(in_.number().byte()); });
    return {std::move(items), start};
  }

  void node() {
    const Place start = in_.place();
    const json::Value targets = in_.at("[") ? list([&] { return in_.name(); }) : json::Value{json::List{in_.name()}};
    if (targets.list().empty()) start.reject("a node must name its results");
    in_.expect("=");
    json::Value op = in_.name();
    json::List operands;
    json::Object options;
    if (in_.at("(")) {
      sequence("(", ")", [&] { argument(operands, options); });
    } else {
      operands.push_back(std::exchange(op, {"", op.place}));
    }
    in_.expect(";");
    nodes_.push_back({json::Object{{"id", targets.list().front()},
                                   {"op", op},
                                   {"inputs", {std::move(operands), start}},
                                   {"options", {std::move(options), start}},
                                   {"outputs", targets}},
                      start});
  }

  void argument(json::List& operands, json::Object& options) {
    const json::Value first = value(0);
    if (first.is<std::string>() && in_.accept("=")) {
      options.push_back({first.string(), value(0)});
      return;
    }
    // The reference parser drops an unnamed number, so that leakyRelu(x, 0.2) would quietly use another slope.
    for (const json::Value& item : first.is<json::List>() ? first.list() : json::List{first}) {
      if (!item.is<std::string>()) item.reject_as_not("an operand's name, or a named argument such as axis=1");
      operands.push_back(item);
    }
  }

  json::Value value(size_t depth) {
    if (in_.at_number()) return in_.number();
    if (in_.at("\"")) return in_.string();
    if (in_.at_name()) {
      json::Value word = in_.name();
      if (word.string() == "null") return {{}, word.place};
      if (word.string() == "true" || word.string() == "false") return {word.string() == "true", word.place};
      return word;
    }
    const Place start = in_.place();
    json::check_depth(depth, start);
    if (in_.at("[")) return list([&] { return value(depth + 1); });
    if (!in_.at("{")) in_.reject_as_not("a value");
    json::Object members;
    sequence("{", "}", [&] {
      const json::Value key = in_.at("\"") ? in_.string() : in_.name();
      in_.expect(":");
      members.push_back({key.string(), value(depth + 1)});
    });
    return {std::move(members), start};
  }

  void output() {
    do {
      const json::Value name = in_.name();
      if (output_names_.insert(name.string()).second) outputs_.push_back({name.string(), name});
    } while (in_.accept(","));
    in_.accept(";");
  }

  const TextFile& file_;
  Scanner in_;
  json::Object inputs_, consts_, outputs_;
  json::List nodes_;
  std::set<std::string> output_names_;
};

}  // namespace

json::Value parse_text(const TextFile& file) { return TextParser(file).document(); }

}  // namespace weft::webnn
