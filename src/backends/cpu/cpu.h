#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.h"

namespace weft::cpu {

struct Options {
  int threads = 0;  ///< 0 for every available processor.
  /// The best instruction set to use. If empty, the WEFTNN_ISA environment variable says; failing that, no limit.
  std::string isa{};
  bool optimize = true;     ///< Off, primitives run as they were lowered, which helps to find a faulty pass.
  int64_t cache_bytes = 0;  ///< What to block work for. 0 for the processor's second-level cache.
  bool reduced_precision = false;
};

std::unique_ptr<Backend> make_backend(const Options& options);

/// The instruction sets that this build and this machine share, worst first.
std::vector<std::string_view> available_isas();

}  // namespace weft::cpu
