#include "c/boundary.h"

#include <algorithm>
#include <exception>
#include <new>

#include "api/log.h"

namespace weft::c {
namespace {

// The message lies in the exception, so recording a failure needs no memory.
thread_local std::exception_ptr last_error;
thread_local const char* last_message = "";

weftnn_status to_status(ErrorCode code) {
  switch (code) {
    case ErrorCode::kInvalidArgument: return WEFTNN_INVALID_ARGUMENT;
    case ErrorCode::kInvalidState: return WEFTNN_INVALID_STATE;
    case ErrorCode::kInvalidFile: return WEFTNN_INVALID_FILE;
    case ErrorCode::kNotSupported: return WEFTNN_NOT_SUPPORTED;
    case ErrorCode::kInternal: break;
  }
  return WEFTNN_INTERNAL_ERROR;
}

std::pair<weftnn_status, const char*> describe_failure() noexcept try { throw; } catch (const Error& error) {
  return {to_status(error.code()), error.what()};
} catch (const std::bad_alloc&) {
  return {WEFTNN_OUT_OF_MEMORY, "out of memory"};
} catch (const std::exception& error) {
  return {WEFTNN_INTERNAL_ERROR, error.what()};
} catch (...) {
  return {WEFTNN_INTERNAL_ERROR, "a callback threw an exception"};
}

}  // namespace

weftnn_status record_failure() noexcept {
  const auto [status, message] = describe_failure();
  try {
    log(LogLevel::kError, "{}", message);
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report
  }
  last_error = std::current_exception();
  last_message = message;
  return status;
}

DataType to_type(weftnn_data_type type) {
  static_assert(from_type(DataType::kUint8) == WEFTNN_UINT8 && from_type(DataType::kUint4) == WEFTNN_UINT4);
  if (type < WEFTNN_FLOAT32 || type > WEFTNN_UINT4) fail("{} is not a data type", type);
  return static_cast<DataType>(type - WEFTNN_FLOAT32);
}

std::vector<Dimension> to_dimensions(const weftnn_sizes& sizes) {
  std::vector<Dimension> dimensions;
  for (size_t i = 0; i < sizes.count; ++i) {
    Dimension& dimension = dimensions.emplace_back();
    if (sizes.names != nullptr && sizes.names[i] != nullptr) dimension.name = sizes.names[i];
    if (sizes.bounds != nullptr) dimension.max_size = sizes.bounds[i];
    if (dimension.name.empty()) dimension.size = items(sizes.values, sizes.count, "a list of sizes")[i];
  }
  return dimensions;
}

Extents to_extents(const weftnn_sizes& sizes) {
  Extents extents;
  for (const Dimension& dimension : to_dimensions(sizes)) {
    if (!dimension.name.empty()) {
      fail("the shape has the named size {}, but that of a tensor or a constant must be numbers",
           quote(dimension.name));
    }
    extents.push_back(dimension.size);
  }
  return extents;
}

ExportedSizes::ExportedSizes(const Shape& shape, const Bindings& bounds) {
  spellings_.reserve(shape.size());
  for (const Dim& size : shape) {
    const std::string& spelling = spellings_.emplace_back(size.constant() ? "" : to_string(size));
    const auto bound = std::ranges::find(bounds, spelling, &Bindings::value_type::first);
    values_.push_back(size.constant().value_or(-1));
    names_.push_back(size.constant() ? nullptr : spelling.c_str());
    bounds_.push_back(bound != bounds.end() ? bound->second : 0);
  }
}

}  // namespace weft::c

using namespace weft;
using namespace weft::c;

const char* weftnn_last_error_message() { return last_message; }

const char* weftnn_version() { return WEFTNN_VERSION; }

weftnn_status weftnn_set_logging(weftnn_log_level level, weftnn_log_callback callback, void* user_data) {
  return guarded([&] {
    const LogSink forward = [=](LogLevel at, const std::string& message) {
      callback(user_data, static_cast<weftnn_log_level>(at), message.c_str());
    };
    set_logging(to_enum(level, LogLevel::kDebug, "the log level"), callback != nullptr ? forward : nullptr);
  });
}
