#pragma once

#include <functional>
#include <string>

#include "core/error.h"

namespace weft {

/// The message of the error that `action` throws, provided that it has this code.
inline std::string error_of(const std::function<void()>& action, ErrorCode code = ErrorCode::kInvalidArgument) {
  try {
    action();
  } catch (const Error& error) {
    return error.code() == code ? error.what() : text("(wrong code) {}", error.what());
  }
  return "(no error)";
}

}  // namespace weft
