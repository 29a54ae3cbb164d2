#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace weft {

template <typename... Args>
std::string text(std::string_view pattern, const Args&... args);

/// The items as text, with `separator` between them.
template <typename Range>
std::string join(const Range& items, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& item : items) {
    joined += text("{}{}", before, item);
    before = separator;
  }
  return joined;
}

/// A name from a model or a caller, in quotes, with control characters escaped so that it stays text in a terminal.
std::string quote(std::string_view name);

namespace detail {

template <typename T>
decltype(auto) printable(const T& value) {
  if constexpr (requires { to_string(value); }) {
    return to_string(value);
  } else {
    return (value);
  }
}

template <typename T>
std::string printable(const std::vector<T>& items) {
  return "[" + join(items) + "]";
}

// Out of line, so that only one file pays for compiling fmt.
std::string format(std::string_view pattern, fmt::format_args args);

}  // namespace detail

/// fmt::format, which also prints vectors and any type with a `to_string`.
template <typename... Args>
std::string text(std::string_view pattern, const Args&... args) {
  return [&](const auto&... printables) {
    return detail::format(pattern, fmt::make_format_args(printables...));
  }(detail::printable(args)...);
}

}  // namespace weft
