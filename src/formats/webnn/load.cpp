// Makes a graph of a document.
#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "formats/webnn/arguments.h"
#include "formats/webnn/constants.h"
#include "formats/webnn/extras.h"
#include "formats/webnn/webnn.h"
#include "formats/webnn/weights.h"

namespace weft::webnn {
namespace {

/// Past this many bytes in all, scalars are expanded by an operator, so that a short file is always quick to read.
constexpr int64_t kMaxFilledBytes = int64_t{512} << 20;

class GraphReader {
 public:
  GraphReader(const json::Value& document, Form form, std::filesystem::path path, const LoadOptions& options)
      : document_(document), table_(operand_table(document, form)), path_(std::move(path)), options_(options) {}

  Graph read() && {
    for (const auto& [name, declaration] : document_.object_or_empty("inputs")) add_input(name, declaration);
    for (const json::Member& constant : document_.object_or_empty("consts")) add_constant(constant);
    for (const json::Value& node : document_.list_or_empty("nodes")) add_node(node);

    std::vector<std::pair<std::string, OperandId>> outputs;
    for (const auto& [name, value] : document_["outputs"].object()) outputs.emplace_back(name, operand(value));
    Graph graph = within(document_["outputs"].place, [&] { return std::move(builder_).build(outputs); });
    if (const json::Value* extras = document_.find(kExtrasKey)) read_extras(*extras, sizes_, graph.signature);
    return graph;
  }

 private:
  void add_input(const std::string& name, const json::Value& declaration) {
    Descriptor descriptor{parse_data_type(declaration["dataType"]), {}};
    Bindings bounds;
    for (const json::Value& size : declaration["shape"].list()) {
      if (!size.is<json::Object>()) {
        descriptor.shape.emplace_back(size.count());
        continue;
      }
      const std::string& size_name = size["name"].string();
      if (size_name.empty()) size.place.reject("a size's name must not be empty");
      const Dim& dim = descriptor.shape.emplace_back(options_.size(size_name));
      sizes_.define(size_name, dim);
      const int64_t most = size["maxSize"].count();
      if (dim.constant() > most) size.place.reject("{} is to be {}, but is at most {}", quote(size_name), dim, most);
      if (!dim.constant() && most < kUnbounded) bounds.emplace_back(size_name, most);
    }
    const Place& place = declaration.place;
    define(name, place, within(place, [&] { return builder_.input(name, descriptor, bounds); }));
  }

  void add_constant(const json::Member& constant) {
    const std::string& name = constant.key;
    const json::Value& declaration = constant.value;
    const Place& place = declaration.place;
    const DataType type = parse_data_type(declaration["dataType"]);
    const Extents extents = declaration["shape"].counts();
    const int64_t bytes = within(place, [&] { return byte_size(type, extents); });

    if (const std::string* reference = weights_reference(constant)) {
      return define(name, place, read_weights(*reference, place, type, extents));
    }
    const json::Value& init = declaration["init"];
    if (init["kind"].string() != "scalar") return define(name, place, read_inline(init, type, extents));
    if (filled_bytes_ + bytes <= kMaxFilledBytes) {
      filled_bytes_ += bytes;
      return define(name, place, read_inline(init, type, extents));
    }
    const Operands scalar = {builder_.constant(read_inline(init, type, {}))};
    const Options options = {{"newShape", to_shape(extents)}};
    define(name, place, within(place, [&] { return builder_.call("expand", scalar, options, name)[0]; }));
  }

  Tensor read_weights(const std::string& reference, const Place& place, DataType type, const Extents& extents) {
    if (!weights_) weights_.emplace(path_, options_);
    const std::optional<Tensor> found = within(place, [&] { return weights_->read(reference, type, extents); });
    if (found) return *found;
    if (!options_.allow_missing_weights) place.reject("the weights {} {}", quote(reference), weights_->why_missing());
    if (options_.missing_weights != nullptr) options_.missing_weights->push_back(reference);
    return Tensor::zeros(type, extents);
  }

  void add_node(const json::Value& node) {
    const json::List names = result_names(node);
    if (node["op"].string() == "constant") {
      check_result_count(node, names, 1);
      return define(names[0].string(), node.place, read_constant_node(node["options"]));
    }
    const std::vector<OperandId> results = call(node);
    check_result_count(node, names, results.size());
    for (size_t i = 0; i < names.size(); ++i) define(names[i].string(), names[i].place, results[i]);
  }

  std::vector<OperandId> call(const json::Value& node) {
    const Operator& op = operator_of(node);
    Operands operands;
    for (const json::Value& name : node.list_or_empty("inputs")) operands.emplace_back(operand(name));
    const Descriptor input = operands.empty() ? Descriptor() : builder_.graph()[*operands[0]].descriptor;
    // Renaming is all that it does, and the operator doesn't take these types.
    if (op.name == "identity" && operands.size() == 1 && is_packed(input.type)) return {*operands[0]};

    const Arguments arguments = read_arguments(op, node, input.shape, sizes_);
    for (const auto& [position, value] : arguments.operands) {
      operands.resize(std::max(operands.size(), position + 1));
      const OperandId id = value->is<Number>() ? indexed_operand(*value) : operand(*value);
      if (std::exchange(operands[position], id).value_or(id) != id) {
        value->place.reject("{} is given twice", op.operands[position].name);
      }
    }
    const std::string label = arguments.label.value_or(node.find("id") != nullptr ? node["id"].string() : "");
    return within(node.place, [&] { return builder_.call(op.name, operands, arguments.options, label); });
  }

  static void check_result_count(const json::Value& node, const json::List& names, size_t count) {
    if (names.size() == count) return;
    node.place.reject("the node has {} result{}, but names {}", count, count == 1 ? "" : "s", names.size());
  }

  void define(const std::string& name, const Place& place, Tensor tensor) {
    define(name, place, within(place, [&] { return builder_.constant(std::move(tensor)); }));
  }

  void define(const std::string& name, const Place& place, OperandId id) {
    if (!values_.emplace(name, id).second) place.reject("{} is defined twice", quote(name));
    by_sanitized_name_.emplace(sanitized(name), id);
  }

  [[nodiscard]] OperandId operand(const json::Value& name) const {
    if (const auto found = values_.find(name.string()); found != values_.end()) return found->second;
    const std::string similar = sanitized(name.string());
    if (by_sanitized_name_.count(similar) != 1) {
      name.place.reject("{} is not an input, a constant or the result of an earlier node", quote(name.string()));
    }
    return by_sanitized_name_.find(similar)->second;
  }

  /// rustnn's writer counts operands in another order than its reader, but leaves its own numbers in their names.
  [[nodiscard]] OperandId indexed_operand(const json::Value& index) const {
    if (const auto found = values_.find(numbered_name(index.count())); found != values_.end()) return found->second;
    if (index.count() >= std::ssize(table_)) index.reject_as_not(text("an operand's index, below {}", table_.size()));
    return operand({table_[index.count()], index.place});
  }

  const json::Value& document_;
  std::vector<std::string> table_;
  std::filesystem::path path_;
  LoadOptions options_;
  std::optional<Weights> weights_;  // opened when a constant first needs them
  int64_t filled_bytes_ = 0;
  Builder builder_;
  SizeReader sizes_;
  std::map<std::string, OperandId> values_;
  std::multimap<std::string, OperandId> by_sanitized_name_;
};

}  // namespace

bool is_document(std::span<const std::byte> bytes) {
  std::string_view start = as_text(bytes);
  start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n"), start.size()));
  constexpr std::array kOpenings = {"webnn_graph", "#", "{", "\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"};
  return std::ranges::any_of(kOpenings, [&](std::string_view opening) { return start.starts_with(opening); });
}

Graph load(std::span<const std::byte> bytes, const std::filesystem::path& path, const LoadOptions& options) {
  const TextFile file(path.empty() ? "<memory>" : path.string(), bytes);
  const json::Value document = parse_document(file);
  return GraphReader(document, form_of(file), path, options).read();
}

}  // namespace weft::webnn
