#include "formats/model_file.h"

#include "core/error.h"
#include "formats/onnx/import.h"

namespace weft {

Graph load_model(const std::filesystem::path& path, const LoadOptions& options) {
  return onnx::import_model(path, options);
}

Graph load_model(std::span<const std::byte> bytes, const LoadOptions& options) {
  return onnx::import_model(bytes, options);
}

SaveReport save_model(const Graph& /*graph*/, const std::filesystem::path& path, const SaveOptions& /*options*/) {
  fail(ErrorCode::kNotSupported, "{}: saving a model is not supported", path.string());
}

}  // namespace weft
