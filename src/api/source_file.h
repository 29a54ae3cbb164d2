#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "api/digest.h"
#include "core/system.h"

namespace weft {

/// The absolute path, without `.`, and without `..` unless a link makes it matter. Empty if there is none.
std::string full_path(const std::filesystem::path& path);

/// A file that a model was loaded from, or looked for, as it was just before.
struct SourceFile {
  static SourceFile of(const std::filesystem::path& path, int threads);

  /// Whether it has the same content now, or is still absent. While its identity stays, it isn't read.
  [[nodiscard]] bool is_unchanged(int threads) const;

  std::string path;  ///< In full.
  std::optional<Digest> content;
  /// Empty if the file was so new that another write might have left its times as they were.
  std::optional<FileIdentity> identity;
};

}  // namespace weft
