#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <span>
#include <vector>

namespace weft {

struct FileContent {
  std::filesystem::path path;
  std::vector<std::span<const std::byte>> parts;
  bool is_private = false;  ///< To its owner, unless an older file has other permissions.
};

/// Writes every file under a temporary name, and only then renames them, so that a failure leaves older files as they
/// were. Errors start with the path.
void replace_files(const std::vector<FileContent>& files);

inline void replace_file(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts) {
  replace_files({{path, parts}});
}

}  // namespace weft
