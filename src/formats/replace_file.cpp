#include "formats/replace_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <string_view>
#include <system_error>

#include "core/error.h"
#include "core/system.h"

namespace weft {
namespace {

/// Null if the path is free, or an ordinary file. A rename would destroy most others without complaint.
const char* why_irreplaceable(const std::filesystem::path& path, const std::filesystem::file_status& status) {
  using std::filesystem::perms;
  if (is_directory(status)) return "Is a directory";
  // /dev/stdout is a link, which may lead to an ordinary file.
  if (is_other(status) || path.parent_path() == "/dev") return "Is a pipe or a device";
  const perms writable = perms::owner_write | perms::group_write | perms::others_write;
  return exists(status) && (status.permissions() & writable) == perms::none ? "Is read-only" : nullptr;
}

}  // namespace

void replace_files(const std::vector<FileContent>& files) {
  std::vector<std::filesystem::path> temporaries;
  std::error_code ignored;
  const auto give_up = [&](const std::filesystem::path& path, std::string_view reason) {
    for (const std::filesystem::path& temporary : temporaries) std::filesystem::remove(temporary, ignored);
    fail(ErrorCode::kInvalidFile, "{}: cannot write the file: {}", path.string(), reason);
  };
  for (const auto& [path, parts, is_private] : files) {
    const std::filesystem::file_status older = std::filesystem::status(path, ignored);
    if (const char* reason = why_irreplaceable(path, older)) give_up(path, reason);
    // In the same folder, since a rename can't cross file systems.
    temporaries.push_back(path.parent_path() / text(".weftnn-{:08x}.tmp", std::random_device()()));
    if (is_private || exists(older)) create_private_file(temporaries.back());
    std::ofstream file(temporaries.back(), std::ios::binary);
    if (file && exists(older)) std::filesystem::permissions(temporaries.back(), older.permissions(), ignored);
    for (const auto part : parts) file.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
    file.close();
    if (!file) give_up(path, std::generic_category().message(errno));
  }
  for (size_t i = 0; i < files.size(); ++i) {
    std::error_code error;
    std::filesystem::rename(temporaries[i], files[i].path, error);
    if (error) give_up(files[i].path, error.message());
  }
}

}  // namespace weft
