#pragma once

#include <string_view>

namespace weft::cpu {

/// The two rates that bound any engine on this machine.
struct Limits {
  std::string_view isa;
  double flops_per_second;  ///< In float32.
  double bytes_per_second;  ///< Read from memory.
};

/// Takes a fraction of a second, and half a gigabyte. `threads` is as in Options.
Limits measure_limits(int threads);

}  // namespace weft::cpu
