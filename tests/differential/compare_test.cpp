// The comparison itself, since one that passed everything would go unnoticed.
#include "differential/harness.h"

namespace weft::differential {
namespace {

bool passes(Number actual, Number expected, Tolerance tolerance, DataType type = kFloat32) {
  return !find_mismatch(Tensor::scalar(type, actual), Tensor::scalar(type, expected), tolerance);
}

TEST(Compare, CountsUlps) {
  EXPECT_TRUE(passes(1 + 2 * 0x1p-23, 1, {.ulps = 2}));
  EXPECT_FALSE(passes(1 + 3 * 0x1p-23, 1, {.ulps = 2}));
  EXPECT_FALSE(passes(1 + 0x1p-23, 1, kExact));
  EXPECT_TRUE(passes(0x1p-149, 0, {.ulps = 1}));
  EXPECT_FALSE(passes(0, 0x1p-140, {.ulps = 8}));
  EXPECT_TRUE(passes(1 + 0x1p-10, 1, {.ulps = 8}, kFloat16));
  EXPECT_FALSE(passes(1 + 0x1p-9, 1, {.ulps = 8}, kFloat16));
}

TEST(Compare, ScalesWithTheOutput) {
  EXPECT_TRUE(passes(1000.005, 1000, kSums));
  EXPECT_FALSE(passes(1000.02, 1000, kSums));
}

TEST(Compare, SpecialValuesAndIntegersMustMatch) {
  EXPECT_TRUE(passes(kNan, kNan, kExact));
  EXPECT_FALSE(passes(kNan, 0, kSums));
  EXPECT_FALSE(passes(0, kNan, kSums));
  EXPECT_FALSE(passes(kFloatMax, kInf, kSums));
  EXPECT_FALSE(passes(-kInf, kInf, kSums));
  EXPECT_TRUE(passes(-0.0, 0.0, kExact));
  EXPECT_FALSE(passes(-0.0, 0.0, kIdentical));
  EXPECT_FALSE(passes((int64_t{1} << 60) + 1, int64_t{1} << 60, kSums, kInt64));
}

}  // namespace
}  // namespace weft::differential
