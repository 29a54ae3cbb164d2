#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>

namespace weft {

/// Writes `parts` under a temporary name and renames the result, so that a failure leaves any older file as it was.
/// Errors start with the path.
void replace_file(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts);

}  // namespace weft
