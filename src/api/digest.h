#pragma once

#include <array>
#include <cstdint>

#include "core/archive.h"

namespace weft {

/// Tells contents apart, unless someone made them collide on purpose.
using Digest = std::array<uint64_t, 2>;

/// Of these parts, in this order. The result doesn't depend on the threads.
Digest digest(const ByteSpans& parts, int threads = 1);

}  // namespace weft
