// Compares the CPU back end with the reference.
#pragma once

#include <gtest/gtest.h>

#include <source_location>
#include <string_view>
#include <vector>

#include "differential/compare.h"
#include "differential/value.h"

namespace weft::differential {

/// Sizes on either side of every vector width and register tile.
inline const Extents kAwkwardSizes = {1, 2, 3, 7, 15, 17, 31, 33, 63, 65, 97, 130, 257};

/// For a graph without named sizes.
inline const std::vector<Bindings> kOneRun(1);

/// Expects the CPU back end to agree with the reference on every instruction set, with and without optimisation, and
/// with weights and inputs both as constants and as inputs; and to give the same bits on 1 and 3 threads, the latter
/// after being saved and restored. Each compiled model is run once for each of `runs`.
void check(const Values& outputs, Tolerance tolerance, const std::vector<Bindings>& runs = kOneRun,
           std::source_location caller = std::source_location::current());

/// Checks a pattern that a pass may fuse: alone, then with each value inside it as an output, and as read by another
/// operator.
void check_pattern(const Value& output, Tolerance tolerance,
                   std::source_location caller = std::source_location::current());

/// Expects every back end to give `values`. This holds the reference, too, to answers that were worked out elsewhere.
void check_values(const Value& output, const std::vector<Number>& values, Tolerance tolerance,
                  std::source_location caller = std::source_location::current());

/// Expects the run to fail on every back end, with a message that contains each of `parts`.
void check_fails(const Value& output, const std::vector<std::string_view>& parts,
                 std::source_location caller = std::source_location::current());

}  // namespace weft::differential
