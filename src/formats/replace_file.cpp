#include "formats/replace_file.h"

#include <cerrno>
#include <fstream>
#include <random>
#include <system_error>

#include "core/error.h"

namespace weft {

void replace_file(const std::filesystem::path& path, std::initializer_list<std::span<const std::byte>> parts) {
  // In the same folder, since a rename can't cross file systems.
  const std::filesystem::path temporary = path.parent_path() / text(".weftnn-{:08x}.tmp", std::random_device()());
  std::ofstream file(temporary, std::ios::binary);
  for (const auto part : parts) file.write(reinterpret_cast<const char*>(part.data()), std::ssize(part));
  file.close();

  std::error_code error(errno, std::generic_category());
  if (file) std::filesystem::rename(temporary, path, error);
  if (file && !error) return;

  std::error_code ignored;
  std::filesystem::remove(temporary, ignored);
  fail(ErrorCode::kInvalidFile, "{}: cannot write the file: {}", path.string(), error.message());
}

}  // namespace weft
