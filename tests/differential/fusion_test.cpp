// Work that is folded into a neighbouring product, convolution or normalization, and what must not be.
#include <string>

#include "differential/harness.h"

namespace weft::differential {
namespace {

/// Every axis that a test broadcasts along has this size, so that taking one for another gives wrong numbers.
constexpr int64_t kSize = 17;
const Shape kImage = {1, kSize, kSize, kSize};
const Options kSame = {{"padding", Shape{1, 1, 1, 1}}};

/// Scaled so that results stay near 1, the scale of whatever bounded function follows.
Value filter(const Shape& shape) { return weight(shape, uniform(-0.2, 0.2)); }

Value conv(const Value& x, const Options& options = kSame) {
  return op("conv2d", {x, filter({kSize, kSize, 3, 3}), weight({kSize})}, options);
}

/// One of each operation that can take an epilogue. All results end in [kSize, kSize].
Values producers() {
  const Value matrices = input({2, kSize, kSize});
  return {
      matmul(matrices, filter({kSize, kSize})),
      matmul(matrices, input({2, kSize, kSize})),
      conv(input(kImage)),
      conv(input(kImage), concatenated(kSame, {{"inputLayout", "nhwc"}})),
      op("conv2d", {input(kImage), filter({kSize, 1, 3, 3})}, concatenated(kSame, {{"groups", kSize}})),
      op("layerNormalization", {matrices}, {{"axes", Shape{2}}}),
  };
}

Value relu6(const Value& x) { return op("clamp", {x}, {{"minValue", 0}, {"maxValue", 6}}); }

TEST(Epilogue, OperandsWithEachBroadcast) {
  for (const Value& y : producers()) {
    // The last two make the result larger than what is produced.
    for (const Shape& shape :
         std::vector<Shape>{{}, {kSize}, {kSize, 1}, {kSize, kSize}, {2, 1, 1, 1}, {3, 1, 1, 1, kSize}}) {
      check({y + weight(shape)}, kSums);
      check({weight(shape) - y * weight(shape)}, kSums);
    }
  }
  check({conv(input(kImage)) * weight({kSize, 1, 1}) + weight({kSize, 1, 1})}, kSums);
  check({matmul(input({kSize, 7}), weight({7, 1})) + weight({kSize})}, kSums);
}

TEST(Epilogue, BiasResidualAndClamp) {
  const Value rows = input({kSize, kSize});
  check_pattern(relu6(matmul(rows, filter({kSize, kSize})) + weight({kSize}) + rows), kSums);
  check_pattern(op("layerNormalization", {rows + input({kSize, kSize})}) * weight({kSize}) + weight({kSize}), kSums);
  const Value image = input(kImage);
  check_pattern(op("relu", {conv(image) + image}), kSums);
  check_pattern(op("relu", {conv(image) + conv(image)}), kSums);
}

TEST(Epilogue, AnyElementwiseWorkInAnyOrder) {
  for (const Value& y : producers()) {
    const Value residual = input({kSize, kSize});
    for (const Value& output :
         {op("gelu", {y}), y * op("sigmoid", {y}), y + y, relu6(y) + residual, residual - y,
          relu6(y + weight({kSize})) + weight({kSize}),
          op("clamp", {op("relu", {y})}, {{"minValue", -2}, {"maxValue", -1}}), op("prelu", {y, weight({kSize})}),
          y + op("transpose", {residual}), y + reduce("reduceMax", y, {2}),
          op("where", {input({kSize}, kUint8, whole(0, 1)), y, residual})}) {
      check({output}, kSums);
    }
  }
}

TEST(Epilogue, ThatChangesTheType) {
  const Value y = matmul(input({kSize, 33}, whole(-30, 30)), weight({33, kSize}, whole(-30, 30)));
  for (const Value& output : {cast(y, kInt8), op("greater", {y, constant(0)}), cast(cast(y, kFloat16), kFloat32)}) {
    check({output}, kExact);
  }
}

TEST(Epilogue, AcrossAReshape) {
  const Value y = matmul(input({6, 7}), weight({7, 10}));
  for (const Shape& shape : std::vector<Shape>{{2, 3, 10}, {6, 2, 5}, {10, 6}}) {
    check_pattern(op("relu", {reshape(y, shape) + weight({shape.back()})}), kSums);
  }
}

TEST(Epilogue, RunsOnceAfterTheLastBlockOfALongSum) {
  const Value y = matmul(input({33, 2311}), weight({2311, 65}, uniform(-0.05, 0.05)));
  check({relu6(y + weight({65}) + input({33, 65}))}, kSums);
  check({op("gelu", {y + weight({33, 1})})}, kSums);
}

TEST(Epilogue, AfterWinogradAndGroupedConvolutions) {
  for (const int64_t groups : {1, 3}) {
    const Value x = input({2, 33, 15, 18});
    const Value y =
        op("conv2d", {x, filter({33, 33 / groups, 3, 3}), weight({33})}, concatenated(kSame, {{"groups", groups}}));
    check({relu6(y + x)}, kSums);
    check({op("hardSwish", {y}) * input({2, 1, 15, 18})}, kSums);
  }
  const Value small_map = input({2, 130, 7, 7});
  check({op("relu", {op("conv2d", {small_map, filter({130, 130, 3, 3}), weight({130})}, kSame) + small_map})}, kSums);
}

TEST(Epilogue, ClampsKeepNan) {
  const Fill fill = planted(typical(kFloat32), 40, kNan);
  check({op("relu", {matmul(input({7, 33}, fill), weight({33, kSize}))}), relu6(conv(input(kImage, fill)))}, kSums);
}

TEST(Epilogue, Float16) {
  const Value y = matmul(input({7, 33}, kFloat16), weight({33, kSize}, kFloat16));
  check_pattern(op("relu", {y + weight({kSize}, kFloat16)}), kHalfChain);
}

TEST(Epilogue, InfiniteScalesStayOutOfTheWeights) {
  const Value y = matmul(input({7, 33}), weight({33, kSize}));
  check({y * weight({kSize}, cycle({1, kInf, -kInf}))}, kSums);
  check({(conv(input(kImage)) + weight({kSize, 1, 1})) * constant(kInf)}, kSums);
  const Value variance = weight({kSize}, cycle({1, 0}));
  check({op("batchNormalization", {y, weight({kSize}), variance}, {{"axis", 1}, {"epsilon", 0}})}, kSums);
}

Value batch_norm(const Value& x, int axis) {
  return op("batchNormalization",
            {x, weight({kSize}), weight({kSize}, uniform(0.5, 2)), weight({kSize}), weight({kSize})}, {{"axis", axis}});
}

TEST(BatchNormalizationAfterConv, OnTheChannelsOrAnotherAxis) {
  for (const std::string layout : {"nchw", "nhwc"}) {
    const Value y = conv(input(kImage), concatenated(kSame, {{"inputLayout", layout}}));
    for (const int axis : {1, 2, 3}) check({batch_norm(y, axis)}, kSums);
    check_pattern(op("relu", {batch_norm(y, static_cast<int>(layout.find('c')))}), kSums);
  }
}

TEST(BatchNormalizationAfterConv, NearMisses) {
  const Value x = input(kImage);
  const Value shared = filter({kSize, kSize, 3, 3});
  check({batch_norm(op("conv2d", {x, shared}), 1), batch_norm(op("conv2d", {input(kImage), shared}), 1), shared},
        kSums);
  check({batch_norm(op("relu", {conv(x)}), 1)}, kSums);
  check({conv(batch_norm(x, 1))}, kSums);  // the padding is not shifted
  check({batch_norm(op("conv2d", {x, filter({kSize, 1, 3, 3})}, {{"groups", kSize}}), 1)}, kSums);
}

TEST(PadBeforeConv, UnevenPadding) {
  for (const Shape& own_padding : std::vector<Shape>{{0, 0, 0, 0}, {1, 0, 2, 1}}) {
    const Options options = {{"strides", Shape{2, 2}}, {"padding", own_padding}};
    check_pattern(conv(pad(input({1, kSize, 8, 10}), {0, 0, 0, 0}, {0, 0, 1, 1}), options), kSums);
    check_pattern(conv(pad(input({1, 8, 10, kSize}), {0, 2, 0, 0}, {0, 1, 3, 0}),
                       concatenated(options, {{"inputLayout", "nhwc"}})),
                  kSums);
  }
}

TEST(PadBeforeConv, NearMisses) {
  const Value x = input({1, kSize, 8, 10});
  const Shape border = {0, 0, 1, 1};
  for (const Options& options : std::vector<Options>{{{"value", 1}}, {{"mode", "edge"}}, {{"mode", "reflection"}}}) {
    check({conv(pad(x, border, border, options))}, kSums);
  }
  check({conv(pad(x, {1, 0, 1, 1}, border))}, kSums);
  check({conv(pad(input({1, kSize - 1, 8, 10}), border, {0, 1, 1, 1}))}, kSums);

  // A pool leaves out its own padding, but not these zeros.
  const Value padded = pad(input({1, 3, 8, 10}, uniform(-2, -1)), border, border);
  for (const std::string_view name : {"maxPool2d", "averagePool2d"}) {
    check({op(name, {padded}, {{"windowDimensions", Shape{3, 3}}})}, kSums);
  }
}

}  // namespace
}  // namespace weft::differential
