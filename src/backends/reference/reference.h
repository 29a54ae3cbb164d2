// The oracle: WebNN operators interpreted directly, in the plainest code. Floats are computed in double and integers
// exactly, and each result is rounded to its declared type.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "backends/backend.h"

namespace weft::reference {

std::unique_ptr<Backend> make_backend();

/// Runs one operation of `graph`. `inputs` correspond to the operation's.
std::vector<Tensor> evaluate(const Graph& graph, const Operation& operation,
                             std::span<const std::optional<Tensor>> inputs, const Bindings& bindings, uint64_t run = 0);

}  // namespace weft::reference
