#include "core/tensor.h"

#include <gtest/gtest.h>

namespace weft {
namespace {

TEST(Tensor, PacksTwoElementsInAByteLowNibbleFirst) {
  const std::vector<Number> values = {1, -2, 100, -100, -1};
  const Tensor tensor = Tensor::of(DataType::kInt4, {5, 1}, values);
  EXPECT_EQ(tensor.size(), 5);
  EXPECT_EQ(std::vector(tensor.data(), tensor.data() + tensor.byte_size()),
            (std::vector{std::byte{0xE1}, std::byte{0x87}, std::byte{0x0F}}));
  EXPECT_EQ(tensor.at(1).as<int>(), -2);
  EXPECT_EQ(Tensor::borrow(DataType::kUint4, {5}, tensor.data()).at(1).as<int>(), 14);
}

}  // namespace
}  // namespace weft
