// Messages about what the library does, for the whole process. Off until a level is set.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "core/text.h"

namespace weft {

/// Each level includes those before it.
enum class LogLevel : uint8_t { kOff, kError, kWarning, kInfo, kDebug };

/// Called on the thread that has something to say, so on several at once.
using LogSink = std::function<void(LogLevel level, const std::string& message)>;

/// Without a sink, messages go to stderr.
void set_logging(LogLevel level, LogSink sink = {});

bool is_logged(LogLevel level);
void write_log(LogLevel level, const std::string& message);

template <typename... Args>
void log(LogLevel level, std::string_view pattern, const Args&... args) {
  if (is_logged(level)) write_log(level, text(pattern, args...));
}

}  // namespace weft
