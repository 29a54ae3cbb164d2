#include "formats/model_folder.h"

#include <algorithm>
#include <cctype>
#include <system_error>

#include "core/error.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

fs::path resolve(const fs::path& path) {
  std::error_code error;
  fs::path resolved = fs::canonical(path, error);
  if (error) fail(ErrorCode::kInvalidFile, "cannot read the file: {}", error.message());
  return resolved;
}

bool is_inside(const fs::path& file, const fs::path& folder) {
  return std::ranges::mismatch(folder, file).in1 == folder.end();
}

}  // namespace

SharedFile open_beside(const fs::path& model, const fs::path& location) {
  const auto refuse = [] { fail(ErrorCode::kInvalidFile, "the file must be inside the model's folder"); };
  const fs::path relative = location.lexically_normal();
  if (relative.empty() || relative.has_root_path() || *relative.begin() == "..") refuse();

  // In Hugging Face's cache the model and its data are both links into one folder of blobs. So a link may lead to the
  // folder where the model really is, but nowhere else.
  const fs::path folder = resolve(fs::path(".") / model.parent_path());
  const fs::path file = resolve(folder / relative);
  if (!is_inside(file, folder) && !is_inside(file, resolve(model).parent_path())) refuse();
  return std::make_shared<MappedFile>(file);
}

Tensor stored_tensor(DataType type, const Extents& extents, std::span<const std::byte> bytes, const SharedFile& file) {
  if (const int64_t needed = byte_size(type, extents); std::ssize(bytes) != needed) {
    fail(ErrorCode::kInvalidFile, "it has {} bytes of data, but {}{} takes {}", bytes.size(), type, extents, needed);
  }
  // Small tensors are the ones that importers and passes compute with, and they share their pages with others.
  constexpr size_t kLarge = 16384;
  if (file && bytes.size() >= kLarge) return Tensor::in_file(type, extents, file, bytes.data());
  Tensor tensor(type, extents);
  std::copy_n(bytes.data(), bytes.size(), tensor.data());
  return tensor;
}

std::string extension_of(const fs::path& path) {
  std::string extension = path.extension().string();
  for (char& letter : extension) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return extension;
}

}  // namespace weft
