#include "differential/harness.h"

namespace weft::differential {
namespace {

TEST(Dft, KnownValues) {
  const Value ramp = weight({4, 2}, cycle({0, 0, 1, 0, 2, 0, 3, 0}));
  check_values(op("dft", {ramp}), {6, 0, -2, 2, -2, 0, -2, -2}, kSums);
  check_values(op("dft", {ramp}, {{"inverse", true}}), {1.5, 0, -0.5, -0.5, -0.5, 0, -0.5, 0.5}, kSums);
}

TEST(Dft, LengthsWithSmallAndLargeFactors) {
  std::vector<Bindings> runs;
  for (const int64_t length : {0, 1, 2, 3, 16, 31, 37, 74, 105, 257, 400}) runs.push_back({{"length", length}});
  for (const DataType type : types_of("dft")) {
    const Value x = input({3, Dim::named("length"), 2}, type);
    check({op("dft", {x}), op("dft", {x}, {{"inverse", true}})}, kSums, runs);
  }
}

}  // namespace
}  // namespace weft::differential
