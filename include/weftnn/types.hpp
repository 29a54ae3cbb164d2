// The values that the C++ API takes and gives. Include <weftnn/weftnn.hpp>.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "options.h"

namespace weftnn {

enum class ErrorCode : weftnn_status {
  InvalidArgument = WEFTNN_INVALID_ARGUMENT,  ///< WebNN's TypeError.
  InvalidState = WEFTNN_INVALID_STATE,        ///< A context or graph is destroyed, or a builder has built.
  InvalidFile = WEFTNN_INVALID_FILE,
  NotSupported = WEFTNN_NOT_SUPPORTED,
  OutOfMemory = WEFTNN_OUT_OF_MEMORY,
  Internal = WEFTNN_INTERNAL_ERROR,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

enum class MLOperandDataType : weftnn_data_type {
  Float32 = WEFTNN_FLOAT32,
  Float16 = WEFTNN_FLOAT16,
  Int32 = WEFTNN_INT32,
  Uint32 = WEFTNN_UINT32,
  Int64 = WEFTNN_INT64,
  Uint64 = WEFTNN_UINT64,
  Int8 = WEFTNN_INT8,
  Uint8 = WEFTNN_UINT8,
  Int4 = WEFTNN_INT4,  ///< Two to a byte, low nibble first.
  Uint4 = WEFTNN_UINT4,
};

/// A double, or a 64-bit integer held exactly. By default it is left out.
struct MLNumber {
  MLNumber() = default;
  MLNumber(double value) : raw(weftnn_real(value)) {}
  MLNumber(std::signed_integral auto value) : raw(weftnn_int(value)) {}
  MLNumber(std::unsigned_integral auto value) : raw(weftnn_uint(value)) {}

  weftnn_number raw{};
};

/// A vector that is made from any range, and that tells an empty list, `{}`, from one that is left out, `std::nullopt`.
template <typename T>
class MLSequence : public std::vector<T> {
 public:
  MLSequence() = default;
  MLSequence(std::nullopt_t) : left_out_(true) {}
  MLSequence(std::initializer_list<T> items) : std::vector<T>(items) {}
  template <std::ranges::input_range Range>
    requires(std::convertible_to<std::ranges::range_reference_t<const Range>, T> &&
             !std::convertible_to<const Range&, std::string_view>)  // a name is not a list of its letters' codes
  MLSequence(const Range& items) {
    for (const auto& item : items) this->push_back(item);
  }

  [[nodiscard]] bool leftOut() const { return left_out_ && this->empty(); }

 private:
  bool left_out_ = false;
};

/// A number, or the name of a size that is known only at dispatch. In an input's shape, "?" is tied to no other size.
struct MLDimension {
  MLDimension(std::integral auto value) : size(static_cast<std::int64_t>(value)) {}
  MLDimension(std::string sizeName, std::int64_t bound = 0) : name(std::move(sizeName)), maxSize(bound) {}
  MLDimension(const char* sizeName, std::int64_t bound = 0) : name(sizeName), maxSize(bound) {}

  /// A name has one bound, so that need not be repeated.
  friend bool operator==(const MLDimension& a, const MLDimension& b) { return a.size == b.size && a.name == b.name; }

  std::int64_t size = -1;    ///< -1 if it is named.
  std::string name;          ///< Such as "batch" or, for a size that an operator derived, "2 * batch".
  std::int64_t maxSize = 0;  ///< 0 for no bound.
};

/// A shape, or any other list of integers.
using MLSizes = MLSequence<MLDimension>;

/// A count of equal parts, or the parts' sizes.
struct MLSplits {
  MLSplits(std::integral auto parts) : count(parts) {}
  MLSplits(std::initializer_list<MLDimension> parts) : sizes(parts) {}
  MLSplits(const std::ranges::input_range auto& parts) : sizes(parts) {}

  MLNumber count{};
  MLSizes sizes = std::nullopt;
};

struct MLOperandDescriptor {
  MLOperandDataType dataType = MLOperandDataType::Float32;
  MLSizes shape{};
};

/// A span that a braced list converts to as well. For parameters only, since such a list lasts until the call returns.
template <typename T>
struct MLSpan : std::span<const T> {
  MLSpan() = default;
  MLSpan(std::initializer_list<T> items) : std::span<const T>(items.begin(), items.size()) {}
  MLSpan(const std::ranges::contiguous_range auto& items) : std::span<const T>(items) {}
};

/// A tensor's data, in a span, vector, array or any other contiguous range.
template <typename Range>
concept MLBuffer = std::ranges::contiguous_range<Range> && std::ranges::sized_range<Range> &&
                   std::is_trivially_copyable_v<std::ranges::range_value_t<Range>>;

namespace detail {

inline void check(weftnn_status status) {
  if (status != WEFTNN_OK) throw Error(static_cast<ErrorCode>(status), weftnn_last_error_message());
}

/// Calls a C function whose last parameter receives its result.
template <typename Result, typename Function, typename... Args>
Result get(Function function, const Args&... args) {
  Result result{};
  check(function(args..., &result));
  return result;
}

constexpr weftnn_data_type raw(MLOperandDataType type) { return static_cast<weftnn_data_type>(type); }

/// Whether T can be an element of `type`. Bytes can be of any, as can classes, such as a caller's own float16.
template <typename T>
constexpr bool holds(MLOperandDataType type) {
  using enum MLOperandDataType;
  if (!std::is_arithmetic_v<T> || std::is_same_v<T, std::uint8_t> || std::is_same_v<T, char>) return true;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? type == Float32 : sizeof(T) == 2 && type == Float16;
  if (std::is_signed_v<T>) return sizeof(T) != 2 && type == (sizeof(T) == 1 ? Int8 : sizeof(T) == 4 ? Int32 : Int64);
  return type == (sizeof(T) == 1 ? Uint8 : sizeof(T) == 2 ? Float16 : sizeof(T) == 4 ? Uint32 : Uint64);
}

/// The length in bytes of a buffer for `type`.
template <MLBuffer Buffer>
std::size_t byteLength(const Buffer& buffer, MLOperandDataType type) {
  using Element = std::ranges::range_value_t<Buffer>;
  if (!holds<Element>(type)) {
    throw Error(ErrorCode::InvalidArgument, "the buffer's elements must have the tensor's data type, or be bytes");
  }
  return std::ranges::size(buffer) * sizeof(Element);
}

/// The arrays behind a weftnn_sizes. They point into the list that they were made from.
class RawSizes {
 public:
  explicit RawSizes(const MLSizes& sizes) {
    for (const MLDimension& dimension : sizes) {
      values_.push_back(dimension.size);
      names_.push_back(dimension.name.c_str());
      bounds_.push_back(dimension.maxSize);
    }
  }
  operator weftnn_sizes() const { return {values_.data(), values_.size(), names_.data(), bounds_.data()}; }

 private:
  std::vector<std::int64_t> values_, bounds_;
  std::vector<const char*> names_;
};

inline MLSizes toSizes(const weftnn_sizes& raw) {
  MLSizes sizes;
  for (std::size_t i = 0; i < raw.count; ++i) {
    const bool named = raw.names != nullptr && raw.names[i] != nullptr;
    sizes.push_back(named ? MLDimension(raw.names[i], raw.bounds != nullptr ? raw.bounds[i] : 0) : raw.values[i]);
  }
  return sizes;
}

/// Copies share the object, and the last one releases it. It converts to the C API's handle.
template <typename Raw, void (*Release)(Raw*)>
class Handle {
 public:
  Handle() = default;
  /// Takes over a handle from the C API.
  explicit Handle(Raw* raw) : raw_(raw, Release) {}
  operator Raw*() const { return raw_.get(); }

 private:
  std::shared_ptr<Raw> raw_;
};

}  // namespace detail
}  // namespace weftnn
