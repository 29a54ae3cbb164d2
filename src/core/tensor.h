#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "core/data_type.h"
#include "core/number.h"
#include "core/shape.h"

namespace weft {

class MappedFile;

/// A dense row-major array in host memory. Copies share the memory.
///
/// It is aligned at least to its element size, unless it is still in a file.
class Tensor {
 public:
  /// With new, uninitialised memory.
  Tensor(DataType type, Extents extents);
  /// Over existing memory.
  Tensor(DataType type, Extents extents, std::shared_ptr<std::byte> memory);
  /// Over memory that the caller keeps alive.
  static Tensor borrow(DataType type, Extents extents, const void* memory);
  /// Over part of a file, so that weights can be packed without ever being in memory twice. Nothing that is kept may
  /// stay in a file, since exporters overwrite them in place.
  static Tensor in_file(DataType type, Extents extents, std::shared_ptr<const MappedFile> file, const std::byte* start);
  /// With `values` converted to `type`, one for each element.
  static Tensor of(DataType type, Extents extents, std::span<const Number> values);
  /// A large one takes no memory until it is written.
  static Tensor zeros(DataType type, const Extents& extents);
  static Tensor scalar(DataType type, Number value) { return of(type, {}, {&value, 1}); }

  [[nodiscard]] DataType type() const { return type_; }
  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] Descriptor descriptor() const { return {type_, to_shape(extents_)}; }
  [[nodiscard]] int64_t size() const { return size_; }
  [[nodiscard]] int64_t byte_size() const { return byte_size_; }

  [[nodiscard]] const std::shared_ptr<std::byte>& memory() const { return memory_; }
  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] bool is_in_file() const { return file() != nullptr; }
  /// Copies bytes [first, end) to the same place in `to`. Those in a file leave the process's memory as they are read.
  void read_into(std::byte* to, int64_t first, int64_t end) const;
  /// Takes what has been read of it in a file out of the process's memory.
  void release_pages() const;
  /// The same values, not in a file.
  [[nodiscard]] Tensor loaded() const;

  /// Not for packed types, or tensors in a file.
  template <typename T>
  [[nodiscard]] std::span<T> elements() const {
    return {reinterpret_cast<T*>(data()), static_cast<size_t>(size_)};
  }

  /// Slow access for any type. `set` converts as Number::rounded_to does.
  [[nodiscard]] Number at(int64_t index) const;
  void set(int64_t index, Number value);

 private:
  [[nodiscard]] const MappedFile* file() const;

  DataType type_;
  Extents extents_;
  int64_t byte_size_;
  int64_t size_;
  std::shared_ptr<std::byte> memory_;
};

}  // namespace weft
