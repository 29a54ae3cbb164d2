#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/data_type.h"
#include "core/number.h"
#include "core/shape.h"

namespace weft {

/// A dense row-major array in host memory, aligned at least to its element size. Copies share the memory.
class Tensor {
 public:
  /// With new, uninitialised memory.
  Tensor(DataType type, Extents extents);
  /// Over existing memory.
  Tensor(DataType type, Extents extents, std::shared_ptr<std::byte> memory);
  /// Over memory that the caller keeps alive.
  static Tensor borrow(DataType type, Extents extents, const void* memory);
  /// With `values` converted to `type`, one for each element.
  static Tensor of(DataType type, Extents extents, std::span<const Number> values);
  static Tensor scalar(DataType type, Number value) { return of(type, {}, {&value, 1}); }

  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] Descriptor descriptor() const { return {type_, to_shape(extents_)}; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] int64_t byte_size() const { return byte_size_; }

  [[nodiscard]] const std::shared_ptr<std::byte>& memory() const { return memory_; }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  /// Not for packed types.
  template <typename T>
  [[nodiscard]] std::span<T> elements() const {
    return {reinterpret_cast<T*>(data()), static_cast<size_t>(size_)};
  }

  /// Slow access for any type. `set` converts as Number::rounded_to does.
  [[nodiscard]] Number at(int64_t index) const;
  void set(int64_t index, Number value);

 private:
  DataType type_;
  Extents extents_;
  int64_t byte_size_;
  int64_t size_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace weft
