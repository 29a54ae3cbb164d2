#pragma once

#include <cstddef>

/// Calls of operator new, on every thread.
std::size_t allocations_so_far();
