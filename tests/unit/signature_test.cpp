#include "graph/signature.h"

#include <gtest/gtest.h>

#include <tuple>

#include "unit/support.h"

namespace weft {
namespace {

Signature signature() {
  const Dim batch = Dim::named("batch");
  const Dim length = Dim::named("length");
  return {.inputs = {{"ids", {DataType::kInt64, {batch, length}}}, {"state", {DataType::kFloat32, {batch, 4}}}},
          .outputs = {},
          .requirements = {{length + 1, Relation::kAtMost, 8, "the last position"}}};
}

std::string refusal(const std::vector<Extents>& inputs) {
  return error_of([&] { std::ignore = signature().bind(inputs); });
}

TEST(Signature, BindsEachNameOnce) {
  const std::vector<Extents> inputs = {{2, 7}, {2, 4}};
  EXPECT_EQ(signature().bind(inputs), (Bindings{{"batch", 2}, {"length", 7}}));
}

TEST(Signature, RefusesAWrongRankOrFixedSize) {
  EXPECT_EQ(refusal({{2}, {2, 4}}), R"(input "ids" has the shape [2], but the model expects [batch, length])");
  EXPECT_EQ(refusal({{2, 7}, {2, 5}}), R"(input "state" has the shape [2, 5], but the model expects [batch, 4])");
}

TEST(Signature, NamesBothInputsThatDisagree) {
  EXPECT_EQ(refusal({{2, 7}, {3, 4}}), R"(input "state" has the shape [3, 4], but the model expects [batch, 4], )"
                                       R"(where batch is 2 as in input "ids")");
}

TEST(Signature, ChecksRequirements) {
  EXPECT_EQ(refusal({{2, 8}, {2, 4}}), "the last position is 9 (length + 1), but must be at most 8");
}

}  // namespace
}  // namespace weft
