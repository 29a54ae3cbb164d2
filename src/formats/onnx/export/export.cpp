#include "formats/onnx/export/export.h"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "core/error.h"
#include "formats/onnx/export/conditions.h"
#include "formats/onnx/export/walk.h"
#include "formats/replace_file.h"

namespace weft::onnx {
namespace exporter {
namespace {

/// Inputs and outputs share their names in ONNX, so an output gives way to a different input of its name.
std::vector<std::string> reserve_port_names(Writer& writer, const Graph& graph, std::vector<Renaming>& renamed) {
  std::map<std::string_view, OperandId> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    inputs[graph.signature.inputs[i].name] = graph.inputs[i];
    writer.reserve(graph.signature.inputs[i].name);
  }
  std::vector<std::string> names;
  for (const Port& port : graph.signature.outputs) {
    names.push_back(inputs.contains(port.name) ? port.name : writer.reserve(port.name));
  }
  for (size_t i = 0; i < names.size(); ++i) {
    const auto input = inputs.find(names[i]);
    if (input == inputs.end() || input->second == graph.outputs[i]) continue;
    names[i] = writer.reserve(names[i]);
    renamed.push_back({"output", graph.signature.outputs[i].name, names[i]});
  }
  return names;
}

Type port_type(const Port& port) {
  return port.is_bool ? Type{Element::kBool, port.descriptor.shape} : type_of(port.descriptor);
}

Model write_model(const Graph& graph, std::vector<Renaming>& renamed) {
  Writer writer;
  const std::vector<std::string> output_names = reserve_port_names(writer, graph, renamed);
  Values inputs;
  for (const Port& port : graph.signature.inputs) {
    inputs.push_back(writer.input(port.name, port_type(port)));
  }
  const Block whole = {graph.inputs, graph.operations, graph.outputs,
                       concatenated(graph.signature.requirements, graph.late_requirements)};
  Values outputs = Walk(writer, graph).write(whole, inputs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    // An output that has an input's name must remain that input.
    if (std::ranges::count(graph.signature.inputs, output_names[i], &Port::name) > 0) continue;
    outputs[i] = provided_that(outputs[i], graph, whole);
    break;
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    writer.output(output_names[i], outputs[i], port_type(graph.signature.outputs[i]));
  }
  return std::move(writer).finish();
}

void check_model_size(const Encoding& encoding) {
  if (encoding.model_size() <= kMaxModelBytes) return;
  fail(ErrorCode::kNotSupported, "the model takes {} bytes, but one ONNX file holds at most {}", encoding.model_size(),
       kMaxModelBytes);
}

}  // namespace
}  // namespace exporter

SaveReport export_model(const Graph& graph, const std::filesystem::path& path, int64_t max_bytes) {
  SaveReport report = {.files = {path}, .renamed = {}};
  const exporter::Model model = exporter::write_model(graph, report.renamed);
  if (const exporter::Encoding whole(model); whole.model_size() <= max_bytes) {
    replace_files({{path, whole.model()}});
    return report;
  }
  const std::filesystem::path& data_path = report.files.emplace_back(path) += ".data";
  const exporter::Encoding parted(model, data_path.filename().string());
  exporter::check_model_size(parted);
  replace_files({{data_path, parted.data()}, {path, parted.model()}});
  return report;
}

std::vector<std::byte> export_model(const Graph& graph) {
  std::vector<Renaming> renamed;
  const exporter::Model model = exporter::write_model(graph, renamed);
  const exporter::Encoding encoding(model);
  exporter::check_model_size(encoding);
  std::vector<std::byte> bytes;
  bytes.reserve(encoding.model_size());
  for (const auto part : encoding.model()) bytes.insert(bytes.end(), part.begin(), part.end());
  return bytes;
}

bool can_export(const Operator& op) { return exporter::find_rule(op.name) != nullptr; }

}  // namespace weft::onnx
