// What the C functions share: their handles, and conversions that check what a C caller may get wrong.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "api/graph_builder.h"
#include "core/error.h"
#include "weftnn/core.h"

namespace weft::c {

/// Keeps the exception in flight as this thread's last error.
weftnn_status record_failure() noexcept;

/// The body of each function that can fail, so that no exception leaves the library.
template <typename Body>
weftnn_status guarded(Body body) noexcept try {
  body();
  return WEFTNN_OK;
} catch (...) {
  return record_failure();
}

template <typename T>
T& required(T* pointer, std::string_view name) {
  if (pointer == nullptr) fail("{} is null", name);
  return *pointer;
}

inline const char* required_text(const char* text, std::string_view name) { return &required(text, name); }

template <typename T>
std::span<T> items(T* first, size_t count, std::string_view name) {
  if (first == nullptr && count > 0) fail("{} is null, but has a length of {}", name, count);
  return {first, count};
}

inline std::span<const std::byte> bytes_of(const void* data, size_t bytes) {
  return items(static_cast<const std::byte*>(data), bytes, "the buffer");
}

/// For a C enumeration that has the values of an internal one, from 0 to `last`.
template <typename Enum>
Enum to_enum(int32_t value, Enum last, std::string_view name) {
  if (value < 0 || value > static_cast<int>(last))
    fail("{} is {}, but must be from 0 to {}", name, value, static_cast<int>(last));
  return static_cast<Enum>(value);
}

DataType to_type(weftnn_data_type type);
constexpr weftnn_data_type from_type(DataType type) { return WEFTNN_FLOAT32 + static_cast<int>(type); }

std::vector<Dimension> to_dimensions(const weftnn_sizes& sizes);
/// Refuses named sizes.
Extents to_extents(const weftnn_sizes& sizes);

/// The arrays behind a weftnn_sizes that the library hands out. It points into itself, and so can't move.
class ExportedSizes {
 public:
  ExportedSizes(const Shape& shape, const Bindings& bounds);
  ExportedSizes(const ExportedSizes&) = delete;
  ExportedSizes& operator=(const ExportedSizes&) = delete;

  [[nodiscard]] weftnn_sizes view() const { return {values_.data(), values_.size(), names_.data(), bounds_.data()}; }

 private:
  Extents values_, bounds_;
  std::vector<std::string> spellings_;
  std::vector<const char*> names_;
};

}  // namespace weft::c

struct weftnn_context {
  std::shared_ptr<weft::Context> context;
};

struct weftnn_tensor {
  std::shared_ptr<weft::ContextTensor> tensor;
};

struct weftnn_graph {
  explicit weftnn_graph(std::shared_ptr<weft::ContextGraph> compiled);

  std::shared_ptr<weft::ContextGraph> graph;
  std::deque<weft::c::ExportedSizes> shapes;
  std::vector<weftnn_port> inputs, outputs;
};
