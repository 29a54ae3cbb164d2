#pragma once

#include <filesystem>
#include <vector>

#include "api/model.h"

namespace weft::cli {

/// The arrays that numpy.savez or savez_compressed wrote. Errors start with the path.
std::vector<NamedTensor> read_npz(const std::filesystem::path& path);

}  // namespace weft::cli
