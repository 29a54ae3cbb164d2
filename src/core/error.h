#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "core/text.h"

namespace weft {

enum class ErrorCode : uint8_t {
  kInvalidArgument,  ///< A call broke the API's rules: WebNN's TypeError.
  kInvalidFile,      ///< A file can't be read or written, or isn't what it should be.
  kNotSupported,     ///< The request is valid, but weftnn doesn't implement it.
  kInvalidState,     ///< An object is destroyed, or a builder has built: WebNN's InvalidStateError.
  kInternal,         ///< A bug in weftnn.
};

/// The one exception type that weftnn throws, std::bad_alloc aside.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const { return code_; }

  /// The same error, saying where it happened.
  [[nodiscard]] Error within(std::string_view place) const { return {code_, text("{}: {}", place, what())}; }

 private:
  ErrorCode code_;
};

template <typename... Args>
[[noreturn]] void fail(ErrorCode code, std::string_view pattern, const Args&... args) {
  throw Error(code, text(pattern, args...));
}

template <typename... Args>
[[noreturn]] void fail(std::string_view pattern, const Args&... args) {
  fail(ErrorCode::kInvalidArgument, pattern, args...);
}

/// Runs `action`, and makes its errors start with `place`.
template <typename Place, typename Action>
auto within(const Place& place, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.within(text("{}", place));
  }
}

/// Checks an invariant that no input can break.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) fail(ErrorCode::kInternal, "internal error, please report it: expected that {}", invariant);
}

}  // namespace weft
