#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "api/model.h"

namespace weft::cli {

/// The arrays that numpy.savez or savez_compressed wrote: only `wanted` if it is among them, since the others may
/// be of any type. Errors start with the path.
std::vector<NamedTensor> read_npz(const std::filesystem::path& path, const std::string& wanted = {});

}  // namespace weft::cli
