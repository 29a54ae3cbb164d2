#include "formats/replace_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "core/error.h"

namespace weft {

void replace_files(const std::vector<FileContent>& files) {
  std::vector<std::filesystem::path> temporaries;
  std::error_code ignored;
  const auto give_up = [&](const std::filesystem::path& path, std::error_code error) {
    for (const std::filesystem::path& temporary : temporaries) std::filesystem::remove(temporary, ignored);
    fail(ErrorCode::kInvalidFile, "{}: cannot write the file: {}", path.string(), error.message());
  };
  for (const auto& [path, parts] : files) {
    // The rename would fail, perhaps after that of another file.
    if (std::filesystem::is_directory(path, ignored)) give_up(path, std::make_error_code(std::errc::is_a_directory));
    // In the same folder, since a rename can't cross file systems.
    temporaries.push_back(path.parent_path() / text(".weftnn-{:08x}.tmp", std::random_device()()));
    std::ofstream file(temporaries.back(), std::ios::binary);
    for (const auto part : parts) file.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
    file.close();
    if (!file) give_up(path, {errno, std::generic_category()});
  }
  for (size_t i = 0; i < files.size(); ++i) {
    std::error_code error;
    std::filesystem::rename(temporaries[i], files[i].path, error);
    if (error) give_up(files[i].path, error);
  }
}

}  // namespace weft
