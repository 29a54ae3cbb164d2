// Text that is being parsed, and places in it for errors to point at.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "core/error.h"

namespace weft {

inline std::string_view as_text(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// In UTF-8.
inline bool starts_character(unsigned char byte) { return (byte & 0xC0U) != 0x80; }

/// UTF-8 text without a byte-order mark. It may point into the bytes that it is given.
class TextFile {
 public:
  /// Also takes UTF-16 that has a byte-order mark, as Windows tools save it.
  TextFile(std::string name, std::span<const std::byte> bytes);
  TextFile(const TextFile&) = delete;
  TextFile& operator=(const TextFile&) = delete;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view text() const { return text_; }

 private:
  std::string name_;
  std::string converted_;
  std::string_view text_;
};

struct Place {
  const TextFile* file = nullptr;
  size_t offset = 0;

  /// Throws an error that starts with the place.
  template <typename... Args>
  [[noreturn]] void reject(std::string_view pattern, const Args&... args) const {
    fail(ErrorCode::kInvalidFile, "{}: {}", *this, text(pattern, args...));
  }

  /// As in `model.webnn:3:14`. Columns count characters.
  friend std::string to_string(const Place& place);
};

}  // namespace weft
