#include "core/dim.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <random>
#include <tuple>

#include "unit/support.h"

namespace weft {
namespace {

enum class Function : uint8_t { kAdd, kSub, kMul, kFloorDiv, kMin, kMax, kBroadcast };

Dim apply(Function function, const Dim& a, const Dim& b) {
  switch (function) {
    case Function::kAdd: return a + b;
    case Function::kSub: return a - b;
    case Function::kMul: return a * b;
    case Function::kFloorDiv: return floor_div(a, b);
    case Function::kMin: return min(a, b);
    case Function::kMax: return max(a, b);
    case Function::kBroadcast: break;
  }
  return broadcast(a, b);
}

/// NaN stands for a value that the algebra leaves open: after a division by zero, or sizes that don't broadcast.
double apply(Function function, double a, double b) {
  constexpr double kOpen = std::numeric_limits<double>::quiet_NaN();
  if (std::isnan(a) || std::isnan(b)) return kOpen;
  switch (function) {
    case Function::kAdd: return a + b;
    case Function::kSub: return a - b;
    case Function::kMul: return a * b;
    case Function::kFloorDiv: return b == 0 ? kOpen : std::floor(a / b);
    case Function::kMin: return std::min(a, b);
    case Function::kMax: return std::max(a, b);
    case Function::kBroadcast: break;
  }
  if (a < 0 || b < 0 || (a != b && a != 1 && b != 1)) return kOpen;
  return a == 1 ? b : a;
}

/// A formula as the algebra simplified it, and its values as written, one for each of the test's bindings.
struct Formula {
  Dim dim;
  std::vector<double> values;
  std::string source;
};

class RandomFormulas : public testing::Test {
 protected:
  RandomFormulas() {
    // 0 and 1 are where simplifications go wrong, so half of the sizes are below 3.
    const auto size = [&] { return below(below(2) == 0 ? 3 : 12); };
    for (int i = 0; i < 24; ++i) bindings.push_back({{"a", size()}, {"b", size()}});
  }

  int64_t below(int64_t end) { return static_cast<int64_t>(random() % end); }

  Formula leaf() {
    const Dim dim = below(2) == 0 ? Dim(below(9) - 2) : Dim::named(below(3) == 0 ? "b" : "a");
    Formula result{dim, {}, to_string(dim)};
    for (const Bindings& sizes : bindings) result.values.push_back(static_cast<double>(dim.evaluate(sizes)));
    return result;
  }

  Formula formula(int depth) {
    if (depth == 0 || below(5) == 0) return leaf();
    constexpr std::array kNames = {"add", "sub", "mul", "floor_div", "min", "max", "broadcast"};
    const int64_t choice = below(kNames.size());
    const auto function = static_cast<Function>(choice);
    const Formula a = formula(depth - 1);
    const Formula b = formula(depth - 1);
    Formula result{apply(function, a.dim, b.dim), {}, text("{}({}, {})", kNames[choice], a.source, b.source)};
    for (size_t i = 0; i < bindings.size(); ++i) result.values.push_back(apply(function, a.values[i], b.values[i]));
    return result;
  }

  std::mt19937 random{1};
  std::vector<Bindings> bindings;
};

TEST_F(RandomFormulas, SimplifyWithoutChangingTheirValues) {
  int compared = 0;
  for (int round = 0; round < 20000; ++round) {
    const auto [dim, values, source] = formula(3);
    for (size_t i = 0; i < bindings.size(); ++i) {
      if (std::isnan(values[i])) continue;
      ++compared;
      ASSERT_EQ(dim.evaluate(bindings[i]), static_cast<int64_t>(values[i]))
          << text("{} became {}, with a = {} and b = {}", source, dim, bindings[i][0].second, bindings[i][1].second);
    }
  }
  EXPECT_GT(compared, 100000);
}

TEST_F(RandomFormulas, AreProvablyOrderedOnlyIfTheyAreOrdered) {
  int proofs = 0;
  for (int round = 0; round < 20000; ++round) {
    const Formula low = formula(2);
    const Formula high = formula(2);
    if (!provably_at_most(low.dim, high.dim)) continue;
    if (!low.dim.constant() && !high.dim.constant()) ++proofs;
    for (size_t i = 0; i < bindings.size(); ++i) {
      ASSERT_FALSE(low.values[i] > high.values[i]) << low.source << " <= " << high.source;
    }
  }
  EXPECT_GT(proofs, 500);
}

TEST(Dim, RecognisesTheIdentitiesThatModelsRelyOn) {
  const Dim batch = Dim::named("batch");
  const Dim length = Dim::named("length");
  EXPECT_TRUE((batch + 1) * (batch - 1) == batch * batch - 1);
  EXPECT_TRUE(floor_div(batch * length * 384, length * 12 * batch) == 32);
  EXPECT_TRUE(ceil_div(length * 2, 2) == length);
  EXPECT_TRUE(min(batch, length) == min(length, batch));
  EXPECT_TRUE(max(length, 0) == length);
  EXPECT_TRUE(broadcast(length, min(length, 512)) == length);
  EXPECT_TRUE(broadcast(broadcast(batch, length), batch) == broadcast(length, batch));
  EXPECT_TRUE(provably_at_most(min(length, 512), 512));
  EXPECT_FALSE(provably_at_most(1, length));
}

TEST(Dim, HasANameOrAValueOnlyIfItIsNothingElse) {
  const Dim n = Dim::named("n");
  EXPECT_EQ(*(n * 2 - n).name(), "n");
  EXPECT_EQ((n + 1).name(), nullptr);
  EXPECT_EQ((n + 3 - n).constant(), 3);
  EXPECT_EQ(n.constant(), std::nullopt);
}

TEST(Dim, KeepsANameApartFromTheFormulaThatItLooksLike) {
  EXPECT_FALSE(Dim::named("min(a, b)") == min(Dim::named("a"), Dim::named("b")));
  EXPECT_EQ(to_string(Dim::named("past + 1") * 2 - 3), R"(2 * "past + 1" - 3)");
}

TEST(Dim, RefusesOverflowUnboundNamesAndRunawayFormulas) {
  const Dim n = Dim::named("n");
  const int64_t big = int64_t{1} << 32;
  EXPECT_THROW(Dim(big) * big, Error);
  EXPECT_THROW(std::ignore = (n * n).evaluate({{"n", big}}), Error);
  EXPECT_THROW(floor_div(Dim(std::numeric_limits<int64_t>::min()), -1), Error);
  EXPECT_EQ(error_of([&] { std::ignore = n.evaluate({}); }), R"(no input gives the size "n")");
  const auto keep_squaring = [dim = n + 1]() mutable {
    for (int i = 0; i < 10; ++i) dim = dim * dim;
  };
  EXPECT_EQ(error_of(keep_squaring, ErrorCode::kNotSupported), "a dimension's formula is too complex; use fixed sizes");
}

}  // namespace
}  // namespace weft
