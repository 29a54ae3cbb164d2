// ONNX's several ways to store a tensor's values.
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
#include "formats/model_file.h"
#include "formats/model_folder.h"
#include "formats/onnx/proto.h"
#include "formats/onnx/types.h"

namespace weft::onnx {

/// Reads tensors from a model's file and the external files beside it.
class TensorReader {
 public:
  /// For a model in memory, from which every tensor is copied.
  explicit TensorReader(const LoadOptions& options) : options_(options) {}
  TensorReader(std::filesystem::path model_path, SharedFile model_file, const LoadOptions& options)
      : model_path_(std::move(model_path)), model_file_(std::move(model_file)), options_(options) {}

  /// The result has the storage of the proto's inner_type.
  Tensor read(const TensorProto& proto);

 private:
  Tensor read_dense(const TensorProto& proto);
  Tensor read_sparse(const TensorProto& proto);
  Tensor read_external(const TensorProto& proto, const InnerType& type);
  /// Null if it is missing and may be.
  SharedFile external_file(std::string_view location);

  std::filesystem::path model_path_;
  SharedFile model_file_;
  LoadOptions options_;
  std::map<std::string_view, SharedFile> external_files_;
};

}  // namespace weft::onnx
