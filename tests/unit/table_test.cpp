#include <gtest/gtest.h>

#include <algorithm>
#include <set>

#include "ops/arguments.h"
#include "ops/operator.h"
#include "unit/support.h"

namespace weft {
namespace {

TEST(OperatorTable, FindsEachOperatorByItsName) {
  for (const Operator& op : all_operators()) EXPECT_EQ(find_operator(op.name), &op) << op.name;
  EXPECT_NE(find_operator("conv2d"), nullptr);
  EXPECT_EQ(find_operator("conv"), nullptr);
  EXPECT_EQ(find_operator("zzz"), nullptr);
}

TEST(OperatorTable, GivesEachArgumentItsOwnName) {
  for (const Operator& op : all_operators()) {
    std::set<std::string_view> names = {"label"};
    for (const OperandSpec& spec : op.operands) names.insert(spec.name);
    for (const OptionSpec& spec : op.options) names.insert(spec.name);
    EXPECT_EQ(names.size(), 1 + op.operands.size() + op.options.size()) << op.name;
  }
}

TEST(OperatorTable, ListsPositionalArgumentsFirst) {
  for (const Operator& op : all_operators()) {
    EXPECT_TRUE(std::ranges::is_sorted(op.operands, {}, &OperandSpec::passing)) << op.name;
    EXPECT_TRUE(std::ranges::is_sorted(op.options, {}, &OptionSpec::passing)) << op.name;
  }
}

TEST(OperatorTable, DescribesOperandsThatCanExist) {
  for (const Operator& op : all_operators()) {
    std::set<std::string_view> required_so_far;
    for (const OperandSpec& spec : op.operands) {
      SCOPED_TRACE(text("{} of {}", spec.name, op.name));
      EXPECT_TRUE(0 <= spec.ranks.min && spec.ranks.min <= spec.ranks.max && spec.ranks.max <= kMaxRank);
      EXPECT_TRUE(spec.same_type_as.empty() || required_so_far.contains(spec.same_type_as));
      EXPECT_TRUE(spec.passing != Passing::kSequence || op.operands.size() == 1);
      if (spec.passing == Passing::kPositional) required_so_far.insert(spec.name);
    }
  }
}

TEST(OperatorTable, AcceptsItsOwnDefaults) {
  for (const Operator& op : all_operators()) {
    for (const OptionSpec& spec : op.options) {
      SCOPED_TRACE(text("{} of {}", spec.name, op.name));
      EXPECT_EQ(spec.kind == OptionKind::kChoice || spec.kind == OptionKind::kChoices, !spec.choices.empty());
      if (spec.fallback.index() == 0) continue;
      EXPECT_EQ(spec.passing, Passing::kOptional);
      const Operator alone = {op.name, {}, {spec}, op.infer, op.lower};
      const std::pair<std::string_view, OptionValue> given = {spec.name, spec.fallback};
      EXPECT_EQ(error_of([&] { resolve_options(alone, {&given, 1}); }), "(no error)");
    }
  }
}

}  // namespace
}  // namespace weft
