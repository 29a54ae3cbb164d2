#include "core/number.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>

#include "core/float16.h"

namespace weft {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int kInfinityBits = 0x7c00;
constexpr int kSignBit = 0x8000;

int bits_of(double value) { return std::bit_cast<uint16_t>(Float16(value)); }

double value_of(int bits) { return static_cast<double>(std::bit_cast<Float16>(static_cast<uint16_t>(bits))); }

TEST(Float16, HasTheValuesOfBinary16) {
  EXPECT_EQ(value_of(0x0001), 0x1p-24);
  EXPECT_EQ(value_of(0x0400), 0x1p-14);
  EXPECT_EQ(value_of(0x3c01), 1 + 0x1p-10);
  EXPECT_EQ(value_of(0xc000), -2);
  EXPECT_EQ(value_of(0x7bff), 65504);
  EXPECT_EQ(value_of(kInfinityBits), kInfinity);
}

TEST(Float16, EveryBitPatternSurvivesARoundTrip) {
  for (int bits = 0; bits <= 0xffff; ++bits) {
    if ((bits & ~kSignBit) > kInfinityBits) {
      ASSERT_TRUE(std::isnan(value_of(bits))) << bits;
      ASSERT_GT(bits_of(value_of(bits)) & ~kSignBit, kInfinityBits) << bits;
    } else {
      ASSERT_EQ(bits_of(value_of(bits)), bits);
    }
  }
}

// The doubles next to a tie would become the tie itself if they were rounded to float32 on the way.
TEST(Float16, RoundsOnceWithTiesToEven) {
  for (const int sign : {0, kSignBit}) {
    for (int bits = sign; bits + 1 < sign + kInfinityBits; ++bits) {
      const double tie = (value_of(bits) + value_of(bits + 1)) / 2;
      ASSERT_EQ(bits_of(tie), bits + bits % 2);
      ASSERT_EQ(bits_of(std::nextafter(tie, 0.0)), bits);
      ASSERT_EQ(bits_of(std::nextafter(tie, 2 * tie)), bits + 1);
    }
  }
}

TEST(Float16, OverflowsToInfinityAndUnderflowsToASignedZero) {
  EXPECT_EQ(value_of(bits_of(65519.99)), 65504);
  EXPECT_EQ(bits_of(65520), kInfinityBits);
  EXPECT_EQ(bits_of(-1e300), kSignBit | kInfinityBits);
  EXPECT_EQ(bits_of(-1e-300), kSignBit);
}

TEST(Number, Holds64BitIntegersExactly) {
  constexpr int64_t kOdd = (int64_t{1} << 53) + 1;
  EXPECT_EQ(Number(-kOdd).as<int64_t>(), -kOdd);
  EXPECT_EQ(Number(kOdd).rounded_to(DataType::kUint64).as<int64_t>(), kOdd);
  EXPECT_EQ(to_string(Number(UINT64_MAX - 1)), "18446744073709551614");
}

TEST(Number, TruncatesAndSaturatesToIntegers) {
  EXPECT_EQ(Number(3.9).as<int32_t>(), 3);
  EXPECT_EQ(Number(-3.9).as<int32_t>(), -3);
  EXPECT_EQ(Number(std::nan("")).as<int32_t>(), 0);
  EXPECT_EQ(Number(0x1p63).as<int64_t>(), INT64_MAX);
  EXPECT_EQ(Number(-kInfinity).as<int64_t>(), INT64_MIN);
  EXPECT_EQ(Number(UINT64_MAX).as<int64_t>(), INT64_MAX);
  EXPECT_EQ(Number(-1).as<uint64_t>(), 0U);
  EXPECT_EQ(Number(300).as<uint8_t>(), 255);
}

TEST(Number, RoundsToFloats) {
  EXPECT_EQ(Number(0.1).rounded_to(DataType::kFloat32).as<double>(), double{0.1F});
  EXPECT_EQ(Number(2049).rounded_to(DataType::kFloat16).as<double>(), 2048);
  EXPECT_EQ(Number(1e300).rounded_to(DataType::kFloat32).as<double>(), kInfinity);
}

}  // namespace
}  // namespace weft
