#include "formats/model_file.h"

#include "core/error.h"
#include "formats/model_folder.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "formats/webnn/webnn.h"
#include "formats/webnn/write.h"

namespace weft {

Graph load_model(const std::filesystem::path& path, const LoadOptions& options) {
  options.consults(path);
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return onnx::import_model(path, options);
  const MappedFile file = within(path.string(), [&] { return MappedFile(path); });
  const bool is_webnn = extension == ".webnn" || extension == ".json" || webnn::is_document(file.bytes());
  return is_webnn ? webnn::load(file.bytes(), path, options) : onnx::import_model(path, options);
}

Graph load_model(std::span<const std::byte> bytes, const LoadOptions& options) {
  return webnn::is_document(bytes) ? webnn::load(bytes, {}, options) : onnx::import_model(bytes, options);
}

SaveReport save_model(const Graph& graph, const std::filesystem::path& path, const SaveOptions& options) {
  const std::string extension = extension_of(path);
  if (extension == ".onnx") return onnx::export_model(graph, path);
  if (extension == ".webnn") return webnn::save(graph, path, webnn::Form::kText, options);
  if (extension == ".json") return webnn::save(graph, path, webnn::Form::kJson, options);
  fail("{}: the extension chooses the format, and must be .onnx, .webnn or .json", path.string());
}

std::string webnn_text(const Graph& graph, const SaveOptions& options) {
  std::vector<Renaming> renamed;
  return webnn::write_graph(graph, "graph", webnn::Form::kText, options, {}, renamed);
}

}  // namespace weft
