#include "api/log.h"

#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

namespace weft {
namespace {

struct Logging {
  std::atomic<LogLevel> level = LogLevel::kOff;
  std::mutex mutex;
  LogSink sink;
};

/// Never destroyed, since a caller's static objects may log while the process exits.
Logging& logging() {
  static auto* const state = new Logging;
  return *state;
}

}  // namespace

void set_logging(LogLevel level, LogSink sink) {
  const std::scoped_lock lock(logging().mutex);
  std::swap(logging().sink, sink);
  logging().level = level;
}

bool is_logged(LogLevel level) { return level <= logging().level; }

void write_log(LogLevel level, const std::string& message) {
  // A copy, so that the sink runs without the lock and may itself call the library.
  const LogSink sink = [] {
    const std::scoped_lock lock(logging().mutex);
    return logging().sink;
  }();
  if (sink) return sink(level, message);
  constexpr std::array kNames = {"", "error", "warning", "info", "debug"};
  std::fprintf(stderr, "weftnn %s: %s\n", kNames[static_cast<size_t>(level)], message.c_str());
}

}  // namespace weft
