#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "api/resource.h"
#include "core/tensor.h"

namespace weft {

class Context;

struct TensorDescriptor {
  DataType type = DataType::kFloat32;
  Extents extents{};
  bool readable = false;
  bool writable = false;
  bool allow_empty = false;  ///< WebNN refuses a size of 0, but an ONNX decoder's first past has one.
};

/// WebNN's MLTensor. A Context makes, reads and writes it.
class ContextTensor {
 public:
  ContextTensor(std::shared_ptr<const Context> context, TensorDescriptor descriptor, bool constant, Tensor contents);

  [[nodiscard]] const TensorDescriptor& descriptor() const { return descriptor_; }
  [[nodiscard]] int64_t byte_size() const { return byte_size_; }
  [[nodiscard]] bool constant() const { return constant_; }

  /// Throws unless the tensor is `context`'s and is not destroyed. Errors call it `role`, followed by `name` if any.
  [[nodiscard]] std::shared_ptr<const Tensor> use(const Context* context, std::string_view role = "the tensor",
                                                  std::string_view name = {}) const;

  void destroy() { contents_.destroy(); }
  [[nodiscard]] bool destroyed() const { return contents_.destroyed(); }

 private:
  std::shared_ptr<const Context> context_;
  TensorDescriptor descriptor_;
  int64_t byte_size_;
  bool constant_;
  Resource<Tensor> contents_;
};

/// WebNN's "check dimensions". Returns the size in bytes.
int64_t check_dimensions(DataType type, const Extents& extents, bool allow_empty = false);
/// Throws unless a buffer of `bytes` is as long as a tensor of this type and shape.
void check_buffer(DataType type, const Extents& extents, size_t bytes);
/// Checks both, and copies `data`.
Tensor copy_tensor(DataType type, Extents extents, std::span<const std::byte> data);

}  // namespace weft
