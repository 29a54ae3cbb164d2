#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/dim.h"

namespace weft {

enum class Relation : uint8_t { kEquals, kAtLeast, kAtMost, kBroadcastsTo };

/// A condition on sizes. If it can't be decided while the graph is built, it is checked when sizes are bound.
struct Requirement {
  Dim found;
  Relation relation;
  Dim limit;
  std::string subject;  ///< Completes "... is 3, but must be at most 2".

  /// Whether it holds, if that is the same under every binding.
  [[nodiscard]] std::optional<bool> decide() const;
  /// Throws unless it holds.
  void check(const Bindings& bindings) const;
};

}  // namespace weft
