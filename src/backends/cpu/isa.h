#pragma once

#include <string_view>

#include "backends/cpu/kernels/kernels.h"

namespace weft::cpu {

/// The kernels for the best instruction set that this machine has, and that is no better than `limit` if one is named.
/// An empty one stands for the environment variable WEFTNN_ISA.
const Kernels& choose_kernels(std::string_view limit);

/// Whether, with these kernels, this processor multiplies 8-bit and 16-bit integers faster than floats.
bool has_fast_integer_products(const Kernels& kernels);

}  // namespace weft::cpu
