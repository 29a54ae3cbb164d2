// Makes a document of a graph.
#include "formats/webnn/write.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "formats/webnn/arguments.h"
#include "formats/webnn/constants.h"
#include "formats/webnn/extras.h"
#include "formats/webnn/names.h"

namespace weft::webnn {
namespace {

/// Constants up to this size stay in the graph file, where they can be read.
constexpr int64_t kMaxInlineBytes = 64;

using Strings = std::vector<std::string>;

bool only_renames(const Graph& graph, const Operation& operation) {
  const std::string_view op = operation.call.op->name;
  // A squeeze of no axes would be read as one of all.
  return op == "identity" ||
         (op == "squeeze" && graph[*operation.inputs[0]].descriptor == graph[operation.outputs[0]].descriptor);
}

bool is_finite(const Call& call, std::string_view option) {
  return !call.has_option(option) || std::isfinite(call.real(option));
}

/// A label is only for messages, so it may lose what would disturb a terminal or an editor.
std::string printable_label(std::string label) {
  std::ranges::replace_if(label, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, ' ');
  return label;
}

class DocumentWriter {
 public:
  DocumentWriter(const Graph& graph, Form form, const SaveOptions& options, const WeightStore& store)
      : graph_(graph), form_(form), store_(store), sizes_(graph.signature, options.max_size), names_(form) {}

  json::Value write(const std::string& name, std::vector<Renaming>& renamed) && {
    const Signature ports = names_.name_ports(graph_, renamed);
    for (const Operation& operation : graph_.operations) {
      if (only_renames(graph_, operation)) sources_[operation.outputs[0]] = source(*operation.inputs[0]);
    }
    for (size_t i = 0; i < ports.inputs.size(); ++i) add_input(ports.inputs[i], graph_.inputs[i]);
    for (size_t i = 0; i < ports.outputs.size(); ++i) name_after_output(ports.outputs[i].name, graph_.outputs[i]);
    for (const Operation& operation : graph_.operations) {
      if (!only_renames(graph_, operation)) add_operation(operation);
    }
    json::Object outputs;
    for (size_t i = 0; i < ports.outputs.size(); ++i) {
      outputs.push_back({ports.outputs[i].name, {publish(ports.outputs[i].name, graph_.outputs[i])}});
    }

    json::Object members = {
        {"format", {std::string(kFormatName)}}, {"version", {Number(2)}}, {"name", {printable_label(name)}}};
    members.push_back({"inputs", {std::move(inputs_)}});
    members.push_back({"consts", {std::move(consts_)}});
    members.push_back({"nodes", {std::move(nodes_)}});
    members.push_back({"outputs", {std::move(outputs)}});
    if (json::Value extras = write_extras(graph_, ports, sizes_); !extras.is_null()) {
      members.push_back({std::string(kExtrasKey), std::move(extras)});
    }
    json::Value document{std::move(members)};
    number_optional_operands(document, form_);
    return document;
  }

 private:
  [[nodiscard]] OperandId source(OperandId id) const { return sources_.contains(id) ? sources_.at(id) : id; }

  [[nodiscard]] json::Object declaration(const Descriptor& descriptor) const {
    return {{"dataType", {std::string(to_string(descriptor.type))}}, {"shape", sizes_.write(descriptor.shape)}};
  }

  void add_input(const Port& port, OperandId id) {
    inputs_.push_back({port.name, {declaration(port.descriptor)}});
    declared_.insert(port.name);
    values_[id] = names_.is_safe(port.name) ? port.name : add_helper("identity", {port.name});
  }

  void name_after_output(const std::string& name, OperandId id) {
    if (!names_.is_safe(name) || declared_.contains(name) || graph_[source(id)].constant) return;
    if (values_.emplace(source(id), name).second) declared_.insert(name);
  }

  /// The name of the value that an output shows. Only JSON can show it under another.
  std::string publish(const std::string& name, OperandId id) {
    if (declared_.contains(name)) return form_ == Form::kJson ? value(id) : name;
    add_node("identity", {value(id)}, {}, {name});
    return name;
  }

  const std::string& value(OperandId id) {
    id = source(id);
    if (!values_.contains(id)) values_[id] = add_constant(graph_[id].constant.value());
    return values_.at(id);
  }

  std::string add_constant(const Tensor& tensor) {
    std::string name = names_.fresh("const");
    json::Object members = declaration(tensor.descriptor());
    if (store_ && tensor.byte_size() > kMaxInlineBytes && !fill_value(tensor)) {
      members.push_back({"init", {json::Object{{"kind", {"weights"}}, {"ref", {store_(name, tensor)}}}}});
    } else {
      members.push_back({"init", write_inline(tensor)});
    }
    consts_.push_back({name, {std::move(members)}});
    return name;
  }

  void add_node(std::string_view op, const Strings& operands, json::Object options, const Strings& results) {
    nodes_.push_back({json::Object{{"id", {results[0]}},
                                   {"op", {std::string(op)}},
                                   {"inputs", json::list_of(operands)},
                                   {"options", {std::move(options)}},
                                   {"outputs", json::list_of(results)}}});
  }

  /// A node that the graph doesn't have. Returns its result.
  std::string add_helper(std::string_view op, const Strings& operands, json::Object options = {}) {
    std::string result = names_.fresh(op);
    add_node(op, operands, std::move(options), {result});
    return result;
  }

  void add_operation(const Operation& operation) {
    Call call = operation.call;
    const Operator& op = *call.op;
    Strings operands;
    json::Object optional_operands;
    for (size_t i = 0; i < operation.inputs.size(); ++i) {
      if (!operation.inputs[i]) continue;
      const OperandSpec& spec = op.operands[std::min(i, op.operands.size() - 1)];
      // Only for the convolutions does rustnn take an optional operand that has no name.
      if (spec.passing != Passing::kOptional || op.name == "conv2d" || op.name == "convTranspose2d") {
        operands.push_back(value(*operation.inputs[i]));
      } else {
        optional_operands.push_back({std::string(spec.name), {value(*operation.inputs[i])}});
      }
    }
    const Strings results = name_results(operation);

    const DataType type = graph_[operation.outputs[0]].descriptor.type;
    if (op.name == "clamp") operands[0] = apply_infinite_bounds(call, operands[0], type);
    if (op.name == "pad" && !is_finite(call, "value")) {
      const Number fill = call.number("value").rounded_to(type);
      set_option(call, "value", is_float(type) ? 0 : fill);
      if (is_float(type) && call.choice("mode") == "constant") {
        return add_node("where", padding_choice(call, operation, operands[0], fill), {}, results);
      }
    }
    json::Object options = concatenated(std::move(optional_operands), write_options(call, sizes_));
    if (!call.label.empty() && call.label != results[0]) options.push_back({"label", {printable_label(call.label)}});
    add_node(op.name, operands, std::move(options), results);
  }

  Strings name_results(const Operation& operation) {
    const std::string& label = operation.call.label;
    Strings results;
    for (const OperandId id : operation.outputs) {
      if (!values_.contains(id)) {
        const bool takes_label = label == printable_label(label) && names_.is_safe(label) && names_.take(label);
        values_[id] = takes_label ? label : names_.fresh(operation.call.op->name);
      }
      results.push_back(values_[id]);
    }
    return results;
  }

  // The format has no literal for infinity or NaN, but a constant's bytes can hold them.

  static void set_option(Call& call, std::string_view name, OptionValue value) {
    const auto spec = std::ranges::find(call.op->options, name, &OptionSpec::name);
    call.options[spec - call.op->options.begin()] = std::move(value);
  }

  /// Takes the bounds that are not finite out of a clamp, and returns its new operand. Most of them bound nothing.
  std::string apply_infinite_bounds(Call& clamp, std::string operand, DataType type) {
    for (const auto& [option, op, sign] : {std::tuple{"minValue", "max", 1}, std::tuple{"maxValue", "min", -1}}) {
      if (is_finite(clamp, option)) continue;
      const double bound = clamp.real(option);
      if (bound * sign > 0 || !is_float(type))
        operand = add_helper(op, {operand, add_constant(Tensor::scalar(type, bound))});
      set_option(clamp, option, {});
    }
    return operand;
  }

  /// The operands of a `where` that pads with `fill`. `pad` pads with 0.
  Strings padding_choice(const Call& pad, const Operation& operation, const std::string& operand, Number fill) {
    const Descriptor& input = graph_[*operation.inputs[0]].descriptor;
    const std::string ones = add_helper("expand", {add_constant(Tensor::scalar(DataType::kUint8, 1))},
                                        {{"newShape", sizes_.write(input.shape)}});
    return {add_helper("pad", {ones}, write_options(pad, sizes_)),
            add_helper("pad", {operand}, write_options(pad, sizes_)), add_constant(Tensor::scalar(input.type, fill))};
  }

  const Graph& graph_;
  Form form_;
  const WeightStore& store_;
  SizeWriter sizes_;
  Names names_;
  std::map<OperandId, OperandId> sources_;  // of the results of operations that only rename
  std::map<OperandId, std::string> values_;
  std::set<std::string> declared_;  // the ports' names that values have
  json::Object inputs_, consts_;
  json::List nodes_;
};

}  // namespace

std::string write_graph(const Graph& graph, const std::string& name, Form form, const SaveOptions& options,
                        const WeightStore& store, std::vector<Renaming>& renamed) {
  for (const Operation& operation : graph.operations) {
    if (operation.control) {
      fail(ErrorCode::kNotSupported, "{}: the .webnn formats have no control flow, nor sizes that depend on values",
           operation.call.place());
    }
  }
  std::string contents = print_document(DocumentWriter(graph, form, options, store).write(name, renamed), form);
  if (form == Form::kJson) return contents;
  for (const auto& [role, from, to] : renamed) contents += text("# The {} {} was {}.\n", role, to, quote(from));
  return contents;
}

}  // namespace weft::webnn
