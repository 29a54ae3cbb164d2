// ONNX's element types, and its several ways to store a tensor's values.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <utility>

#include "core/system.h"
#include "core/tensor.h"
#include "formats/onnx/proto.h"

namespace weft::onnx {

struct ElementType {
  DataType storage;
  bool is_bool = false;  ///< WebNN has no bool: it is uint8, holding 0 or 1.
};

/// For a TensorProto.DataType. Refuses those that WebNN lacks.
ElementType element_type(int64_t code);

using SharedFile = std::shared_ptr<const MappedFile>;

/// Reads tensors from a model's file and the external files beside it.
class TensorReader {
 public:
  TensorReader(std::filesystem::path model_path, SharedFile model_file)
      : model_path_(std::move(model_path)), model_file_(std::move(model_file)) {}

  Tensor read(const TensorProto& proto);

 private:
  Tensor read_external(const TensorProto& proto, DataType type);
  const SharedFile& external_file(std::string_view location);

  std::filesystem::path model_path_;
  SharedFile model_file_;
  std::map<std::string_view, SharedFile> external_files_;
};

}  // namespace weft::onnx
