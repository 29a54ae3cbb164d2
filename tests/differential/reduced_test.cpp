// Products whose sides are narrowed to 16-bit integers.
#include <array>

#include "differential/harness.h"

namespace weft::differential {
namespace {

TEST(Reduced, AwkwardProducts) {
  for (const auto [rows, depth, columns] :
       {std::array{1, 49, 65}, {7, 130, 48}, {33, 513, 97}, {5, 1027, 130}, {257, 63, 81}}) {
    const Value product = matmul(input({rows, depth}), weight({depth, columns}));
    check({op("relu", {product + weight({columns}) + input({rows, columns})})}, kReduced);
  }
  check({matmul(input({3, 5, 65}), weight({3, 65, 49}))}, kReduced);
}

TEST(Reduced, Convolutions) {
  const auto convolve = [](const Shape& image, const Shape& filter, const Options& options) {
    return op("conv2d", {input(image), weight(filter), weight({filter[0]})}, options);
  };
  check({convolve({2, 17, 9, 8}, {49, 17, 3, 3}, {{"strides", Shape{2, 2}}, {"padding", Shape{1, 0, 0, 1}}})},
        kReduced);
  check({convolve({1, 130, 5, 4}, {98, 65, 1, 3}, {{"groups", 2}})}, kReduced);
  check({convolve({1, 49, 17, 18}, {50, 49, 3, 3}, {{"padding", Shape{1, 1, 1, 1}}})}, kReduced);  // by Winograd
}

TEST(Reduced, Attention) {
  const Value scores = matmul(input({2, 97, 49}), input({2, 49, 65})) * constant(0.25);
  check({matmul(softmax(scores + input({1, 1, 65}), 2), input({2, 65, 51}))}, kReduced);
}

TEST(Reduced, AttentionAcrossBlocksOfKeys) {
  for (const double masked : {-kFloatMax, -kInf}) {
    const Value mask = input({261}, [=](int64_t key, uint64_t) { return Number(key < 130 ? masked : 0); });
    check({matmul(softmax(matmul(input({1, 65, 33}), input({1, 33, 261})) + mask, 2), input({1, 261, 67}))}, kReduced);
  }
}

TEST(Reduced, TheLargestSumsDoNotOverflow) {
  // Parallel sides reach Cauchy and Schwarz's bound, and a lone element takes all of its side's norm.
  for (const Fill& fill : {cycle({1}), cycle({-3}), planted(cycle({0}), 0, -1)}) {
    check({matmul(input({2, 512}, fill), weight({512, 48}, fill))}, kReduced);
  }
}

TEST(Reduced, SidesWhoseSquaresLeaveTheRangeOfFloats) {
  for (const double scale : {1e-25, 1e25}) {
    check({matmul(input({3, 65}, uniform(-scale, scale)), weight({65, 49}, uniform(-1 / scale, 1 / scale)))}, kReduced);
  }
}

TEST(Reduced, NanStaysInItsRowOrColumn) {
  const Fill with_nan = planted(uniform(-1, 1), 70, kNan);
  check({matmul(input({3, 65}, with_nan), weight({65, 49}, with_nan))}, kReduced);
}

TEST(Reduced, RecurrentWeightsThatAreReadFromEitherEnd) {
  const Value layer = op("gru", {input({5, 1, 7}), weight({1, 390, 7}), weight({1, 390, 130}, uniform(-0.1, 0.1))},
                         {{"steps", 5}, {"hiddenSize", 130}});
  check({layer}, kSums);
  check({layer}, kReduced);
}

}  // namespace
}  // namespace weft::differential
