#define FMT_HEADER_ONLY  // the installed library depends on nothing but the C++ runtime

#include "core/text.h"

#include <fmt/format.h>

namespace weft {

std::string quote(std::string_view name) { return fmt::format("{:?}", name); }

std::string detail::format(std::string_view pattern, fmt::format_args args) { return fmt::vformat(pattern, args); }

}  // namespace weft
