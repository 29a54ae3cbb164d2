#include "npz.h"

#include <minizip/unzip.h>

#include <array>
#include <memory>
#include <string>

#include "core/error.h"
#include "core/system.h"
#include "formats/npy.h"

namespace weft::cli {
namespace {

void check_zip(bool succeeded) {
  if (!succeeded) fail(ErrorCode::kInvalidFile, "the archive is damaged, or packed in a way that NumPy doesn't use");
}

NamedTensor read_member(unzFile archive) {
  unz_file_info64 info;
  std::string name(UINT16_MAX, '\0');
  check_zip(unzGetCurrentFileInfo64(archive, &info, name.data(), name.size(), nullptr, 0, nullptr, 0) == UNZ_OK);
  name.resize(info.size_filename);
  return within(quote(name), [&]() -> NamedTensor {
    // The buffer grows with the data, since the stated size may be anything.
    std::string bytes;
    std::array<char, 1 << 16> piece;
    check_zip(unzOpenCurrentFile(archive) == UNZ_OK);
    while (const int count = unzReadCurrentFile(archive, piece.data(), piece.size())) {
      check_zip(count > 0);
      bytes.append(piece.data(), count);
    }
    check_zip(unzCloseCurrentFile(archive) == UNZ_OK);  // which compares the checksum
    return {name.ends_with(".npy") ? name.substr(0, name.size() - 4) : name, npy::decode(bytes)};
  });
}

}  // namespace

std::vector<NamedTensor> read_npz(const std::filesystem::path& path, const std::string& wanted) {
  return within(path.string(), [&]() -> std::vector<NamedTensor> {
    const MappedFile readable(path);  // minizip gives no reason when it can't open a file
    const std::unique_ptr<void, int (*)(unzFile)> archive(unzOpen64(path.c_str()), unzClose);
    if (!archive) fail(ErrorCode::kInvalidFile, "the file is not a .npz archive, or is truncated");
    constexpr int kMatchCase = 1;
    if (!wanted.empty() && unzLocateFile(archive.get(), (wanted + ".npy").c_str(), kMatchCase) == UNZ_OK) {
      return {read_member(archive.get())};
    }
    std::vector<NamedTensor> arrays;
    for (int status = unzGoToFirstFile(archive.get()); status != UNZ_END_OF_LIST_OF_FILE;
         status = unzGoToNextFile(archive.get())) {
      check_zip(status == UNZ_OK);
      arrays.push_back(read_member(archive.get()));
    }
    return arrays;
  });
}

}  // namespace weft::cli
