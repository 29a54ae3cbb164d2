// The files that hold a model's weights, beside its own.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <span>
#include <string>

#include "core/system.h"
#include "core/tensor.h"

namespace weft {

using SharedFile = std::shared_ptr<const MappedFile>;

/// Maps the file that `location` names, relative to the model's folder, and refuses one outside that folder. Errors
/// leave out the path.
SharedFile open_beside(const std::filesystem::path& model, const std::filesystem::path& location);

/// A tensor of `bytes`, which must be as many as it takes. If it is large and `file`, which holds them, is not null, it
/// stays there.
Tensor stored_tensor(DataType type, const Extents& extents, std::span<const std::byte> bytes, const SharedFile& file);

/// In lower case, with its dot.
std::string extension_of(const std::filesystem::path& path);

}  // namespace weft
