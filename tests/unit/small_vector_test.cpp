#include "core/small_vector.h"

#include <gtest/gtest.h>

#include <numeric>
#include <vector>

namespace weft {
namespace {

using Small = SmallVector<int, 3>;

Small counting(size_t count, int first = 0) {
  Small items(count);
  std::iota(items.begin(), items.end(), first);
  return items;
}

std::vector<int> listed(const Small& items) { return {items.begin(), items.end()}; }

TEST(SmallVector, CopiesAndMovesBetweenInlineAndAllocatedItems) {
  for (const size_t from : {0, 3, 4, 9}) {
    for (const size_t to : {0, 3, 4, 9}) {
      Small source = counting(from);
      Small copy = counting(to, 100);
      Small moved = counting(to, 100);
      copy = source;
      EXPECT_NE(copy.data(), source.data());
      moved = std::move(source);
      source = {7, 8};
      EXPECT_EQ(listed(source), (std::vector{7, 8}));
      EXPECT_EQ(listed(copy), listed(counting(from)));
      EXPECT_EQ(listed(moved), listed(counting(from)));
    }
  }
}

TEST(SmallVector, SurvivesAssignmentToItself) {
  for (const size_t count : {2, 9}) {
    Small items = counting(count);
    Small& same = items;
    items = same;
    items = std::move(same);
    EXPECT_EQ(listed(items), listed(counting(count)));
  }
}

TEST(SmallVector, TakesItsOwnItemWhileItGrows) {
  Small items = counting(6, 1);
  items.push_back(items[0]);
  items.resize(12, items[1]);
  items.insert(items.begin() + 1, items[5]);
  EXPECT_EQ(listed(items), (std::vector{1, 6, 2, 3, 4, 5, 6, 1, 2, 2, 2, 2, 2}));
}

TEST(SmallVector, InsertsAndErasesInTheMiddle) {
  Small items = {1, 2, 3};
  const Small more = {7, 8};
  items.insert(items.begin() + 1, more.begin(), more.end());
  EXPECT_EQ(listed(items), (std::vector{1, 7, 8, 2, 3}));
  items.erase(items.begin() + 2, items.begin() + 4);
  items.erase(items.begin());
  EXPECT_TRUE(items == (Small{7, 3}));
  EXPECT_FALSE(items == (Small{7}));
}

}  // namespace
}  // namespace weft
