#include "graph/builder.h"

#include <gtest/gtest.h>

#include <cmath>
#include <tuple>

#include "compiler/lower.h"
#include "unit/support.h"

namespace weft {
namespace {

using enum DataType;

class BuilderTest : public testing::Test {
 protected:
  OperandId input(Shape shape, DataType type = kFloat32) {
    return builder.input(text("x{}", builder.graph().inputs.size()), {type, std::move(shape)});
  }

  std::string results(std::string_view name, const Operands& operands, const Options& options = {}) {
    std::vector<Descriptor> descriptors;
    for (const OperandId id : builder.call(name, operands, options))
      descriptors.push_back(builder.graph()[id].descriptor);
    return join(descriptors);
  }

  std::string refusal(std::string_view name, const Operands& operands, const Options& options = {},
                      ErrorCode code = ErrorCode::kInvalidArgument) {
    return error_of([&] { builder.call(name, operands, options); }, code);
  }

  std::string refusal_to_bind(const std::vector<Extents>& inputs) const {
    return error_of([&] { std::ignore = builder.graph().signature.bind(inputs); });
  }

  Builder builder;
  const Dim n = Dim::named("n");
  const Dim m = Dim::named("m");
};

TEST_F(BuilderTest, ChecksInputs) {
  const auto refusal = [&](const std::string& name, const Shape& shape) {
    return error_of([&] { builder.input(name, {kFloat32, shape}); });
  };
  input({n, 0});
  EXPECT_EQ(refusal("", {}), "an input's name must not be empty");
  EXPECT_EQ(refusal("x0", {}), R"(there is already an input "x0")");
  EXPECT_EQ(refusal("y", {n + 1}), R"(input "y" has the shape [n + 1], but each size must be a number or a name)");
  EXPECT_EQ(refusal("y", {-1}), R"(input "y" has the shape [-1], but each size must be from 0 to 2147483647)");
  EXPECT_EQ(refusal("y", Shape(9, 1)), R"(input "y" has rank 9, but the most is 8)");
  EXPECT_EQ(builder.graph().inputs.size(), 1U);
}

TEST_F(BuilderTest, ChecksOperandsAgainstTheTable) {
  const OperandId x = input({2, 3});
  const OperandId integers = input({2, 3}, kInt32);
  EXPECT_EQ(refusal("fft", {x}, {}, ErrorCode::kNotSupported), R"(the operator "fft" is not supported)");
  EXPECT_EQ(refusal("add", {x}), "add: the operand b is missing");
  EXPECT_EQ(refusal("add", {x, x, x}), "add: found 3 operands, but the operator takes a, b");
  EXPECT_EQ(refusal("add", {x, OperandId{9}}), "add: operand 9 is not from this builder");
  EXPECT_EQ(refusal("add", {x, integers}), "add: b has the data type int32, but must have that of a, float32");
  EXPECT_EQ(refusal("exp", {integers}), "exp: input has the data type int32, but must have one of float32, float16");
  EXPECT_EQ(refusal("conv2d", {x, x}), "conv2d: input has the shape [2, 3], but its rank must be 4");
  EXPECT_EQ(refusal("concat", {}, {{"axis", 0}}), "concat: inputs has 0 items, but must have 1 to 8192");
  EXPECT_EQ(refusal("concat", {x, std::nullopt}, {{"axis", 0}}), "concat: the operand inputs[1] is missing");
}

TEST_F(BuilderTest, ChecksOptionsAgainstTheTable) {
  const OperandId x = input({2, 3});
  EXPECT_EQ(refusal("elu", {x}, {{"beta", 1}}), R"(elu: there is no option "beta"; the operator takes alpha)");
  EXPECT_EQ(refusal("elu", {x}, {{"alpha", 1}, {"alpha", 2}}), "elu: alpha is given twice");
  EXPECT_EQ(refusal("elu", {x}, {{"alpha", HUGE_VAL}}), "elu: alpha is inf, but must be a finite number");
  EXPECT_EQ(
      refusal("cast", {x}),
      "cast: dataType is missing, but must be one of float32, float16, int32, uint32, int64, uint64, int8, uint8");
  EXPECT_EQ(refusal("softmax", {x}, {{"axis", 0.5}}),
            "softmax: axis is 0.5, but must be an integer from 0 to 4294967295");
  EXPECT_EQ(refusal("triangular", {x}, {{"upper", 1}}), "triangular: upper is 1, but must be true or false");
  EXPECT_EQ(refusal("reverse", {x}, {{"axes", Shape{n}}}),
            "reverse: axes is [n], but must be a list of fixed integers from 0 to 4294967295");
  EXPECT_EQ(refusal("gather", {x, input({}, kInt32)}, {{"outOfRange", "wrap"}}),
            R"(gather: outOfRange is "wrap", but must be one of clamp, error)");
}

TEST_F(BuilderTest, AppliesShapeRules) {
  const OperandId x = input({2, 3});
  EXPECT_EQ(refusal("add", {x, input({2})}),
            "add: dimension 0 of b [2], which is broadcast to [2, 3], is 2, but must be 1 or 3");
  EXPECT_EQ(refusal("matmul", {x, x}),
            "matmul: to multiply a [2, 3] by b [2, 3], the row count of b is 2, but must be 3");
  EXPECT_EQ(refusal("reduceSum", {x}, {{"axes", Shape{1, 1}}}),
            "reduceSum: axes is [1, 1], but must not repeat an axis");
  EXPECT_EQ(refusal("reshape", {x}, {{"newShape", Shape{-2, -3}}}),
            "reshape: newShape[0] is -2, but must be at least 0");
  EXPECT_EQ(refusal("split", {x}, {{"splits", 0}}), "split: splits asks for 0 parts, but must ask for 1 to 8192");
  EXPECT_EQ(refusal("gather", {input({0}), input({1}, kInt32)}),
            "gather: dimension 0 of input, which is indexed, is 0, but must be at least 1");
  EXPECT_EQ(refusal("maxPool2d", {input({1, 1, 7, 7})},
                    {{"windowDimensions", Shape{2, 2}}, {"strides", Shape{2, 2}}, {"outputSizes", Shape{3, 4}}}),
            "maxPool2d: outputSizes is [3, 4], but must be [3, 3] (rounded down) or [4, 4] (rounded up)");
}

TEST_F(BuilderTest, ComparesClampBoundsInTheInputsType) {
  constexpr int64_t kBig = int64_t{1} << 53;
  const Options bounds = {{"minValue", kBig + 1}, {"maxValue", kBig}};
  EXPECT_EQ(results("clamp", {input({})}, bounds), "float32[]");
  EXPECT_EQ(refusal("clamp", {input({}, kInt64)}, bounds),
            "clamp: minValue is 9007199254740993, but must be at most maxValue, 9007199254740992");
}

TEST_F(BuilderTest, LimitsResults) {
  EXPECT_EQ(refusal("gather", {input(Shape(8, 1)), input({1, 1}, kInt32)}),
            "gather: the result has rank 9, but the most is 8");
  EXPECT_EQ(
      refusal("expand", {input({})}, {{"newShape", Shape(2, 1 << 20)}}),
      "expand: the result: a tensor of float32[1048576, 1048576] is larger than the limit of 1099511627776 bytes");
}

TEST_F(BuilderTest, CarriesNamedSizesThrough) {
  const OperandId x = input({n, 6});
  EXPECT_EQ(results("concat", {x, input({m, 6})}, {{"axis", 0}}), "float32[m + n, 6]");
  EXPECT_EQ(results("reshape", {x}, {{"newShape", Shape{n * 2, 3}}}), "float32[2 * n, 3]");
  EXPECT_EQ(results("split", {x}, {{"splits", 2}, {"axis", 1}}), "float32[n, 3], float32[n, 3]");
  EXPECT_EQ(results("sizes", {}, {{"values", Shape{n, -1}}}), "int64[2]");
  EXPECT_EQ(results("iota", {}, {{"count", Shape{n}}}), "int64[n]");
  EXPECT_TRUE(builder.graph().signature.requirements.empty());
}

TEST_F(BuilderTest, RefusesNamedSizesThatKernelsNeedInAdvance) {
  const OperandId image = input({1, 3, n, n});
  EXPECT_EQ(results("averagePool2d", {image}), "float32[1, 3, 1, 1]");
  EXPECT_EQ(
      refusal("averagePool2d", {image}, {{"padding", Shape(4, 1)}}, ErrorCode::kNotSupported),
      "averagePool2d: the size of a padded or dilated window is [n, n], but only fixed sizes are supported there");
  EXPECT_EQ(refusal("conv2d", {image, image}, {}, ErrorCode::kNotSupported),
            "conv2d: the filter's shape is [1, 3, n, n], but only fixed sizes are supported there");
}

TEST_F(BuilderTest, KeepsWhatItCannotDecideOnceUntilSizesAreBound) {
  const Operands operands = {input({1, 1, n, 8}), input({4, 1, 3, 3})};
  builder.call("conv2d", operands, {}, "stem");
  builder.call("conv2d", operands, {}, "again");
  EXPECT_EQ(builder.graph().signature.requirements.size(), 1U);
  EXPECT_EQ(refusal_to_bind({{1, 1, 3, 8}, {4, 1, 3, 3}}), "(no error)");
  EXPECT_EQ(refusal_to_bind({{1, 1, 2, 8}, {4, 1, 3, 3}}),
            R"(conv2d "stem": for a window of [3, 3] with dilations [1, 1], the input's padded height is 2 (n), )"
            "but must be at least 3");
}

TEST_F(BuilderTest, BroadcastsNamedSizesEitherWay) {
  builder.call("add", {input({n}), input({m})});
  EXPECT_EQ(refusal_to_bind({{1}, {5}}), "(no error)");
  EXPECT_EQ(refusal_to_bind({{0}, {1}}), "(no error)");
  EXPECT_TRUE(refusal_to_bind({{2}, {5}}).starts_with("add: dimension 0 of "));
}

TEST_F(BuilderTest, ACallThatThrowsChangesNothing) {
  const Operands operands = {input({n, 2}), input({m, 3})};  // only the second axis is known to be wrong
  EXPECT_TRUE(error_of([&] { builder.call("add", operands, {}, "sum\n"); }).starts_with(R"(add "sum\n": )"));
  EXPECT_EQ(builder.graph().operands.size(), 2U);
  EXPECT_TRUE(builder.graph().operations.empty());
  EXPECT_TRUE(builder.graph().signature.requirements.empty());
}

TEST_F(BuilderTest, BuildChecksOutputsAndDropsWhatTheyDoNotNeed) {
  const OperandId x = input({2});
  const OperandId used = builder.constant(Tensor::scalar(kFloat32, 1));
  const OperandId unused = builder.constant(Tensor::scalar(kFloat32, 2));
  builder.call("exp", {builder.call("mul", {input({2}), unused})[0]});
  const OperandId y = builder.call("relu", {builder.call("add", {x, used})[0]})[0];
  EXPECT_EQ(error_of([&] { Builder(builder).build({}); }), "a graph must have at least one output");
  EXPECT_EQ(error_of([&] { Builder(builder).build({{"y", x}, {"y", y}}); }), R"(there is already an output "y")");

  const Graph graph = std::move(builder).build({{"y", y}, {"copy", x}});
  EXPECT_EQ(graph.operations.size(), 2U);
  EXPECT_EQ(graph.inputs.size(), 2U);
  EXPECT_TRUE(graph[used].constant.has_value());
  EXPECT_FALSE(graph[unused].constant.has_value());
}

TEST_F(BuilderTest, AGlobalPoolLowersToAReductionOfTheDeclaredShape) {
  const OperandId y = builder.call("maxPool2d", {input({2, n, m, 3})}, {{"layout", "nhwc"}})[0];
  const prim::Value value = lower(std::move(builder).build({{"y", y}}))[0];
  EXPECT_TRUE(value->is<prim::Reduce>());
  EXPECT_EQ(to_string(value->descriptor()), "float32[2, 1, 1, 3]");
}

TEST_F(BuilderTest, StrictnessRefusesWhatOnlyImportersNeed) {
  builder = Builder(Strictness::kStrict);
  EXPECT_EQ(error_of([&] { input({n, 0}); }),
            R"(input "x0" has the shape [n, 0], but each size must be from 1 to 2147483647)");
  const OperandId x = input({n});
  EXPECT_EQ(refusal("tile", {x}, {{"repetitions", Shape{0}}}),
            "tile: the result has the shape [0], but each size must be from 1 to 2147483647");
  const auto refusal_to_build = [&](OperandId output) {
    return error_of([&] { Builder(builder).build({{"y", output}}); });
  };
  EXPECT_EQ(refusal_to_build(x), R"(output "y" is an input, but must be the result of an operator)");
  EXPECT_EQ(refusal_to_build(builder.constant(Tensor::scalar(kInt8, 1))),
            R"(output "y" is a constant, but must be the result of an operator)");
  EXPECT_EQ(refusal_to_build(builder.call("identity", {x})[0]), "(no error)");
}

TEST_F(BuilderTest, KeepsAndChecksBounds) {
  builder.input("a", {kFloat32, {n, m}}, {{"n", 4}});
  const auto refusal = [&](const Bindings& bounds) {
    return error_of([&] { builder.input("b", {kFloat32, {n}}, bounds); });
  };
  EXPECT_EQ(refusal({{"n", 5}}), R"(input "b" bounds "n" by 5, but its bound is already 4)");
  EXPECT_EQ(refusal({{"n", 0}}), R"(input "b" bounds "n" by 0, but a bound must be from 1 to 2147483647)");
  EXPECT_EQ(refusal({{"m", 5}}), R"(input "b" has a bound for "m", but its shape [n] has no such size)");
  EXPECT_EQ(builder.graph().signature.bounds, (Bindings{{"n", 4}}));
  EXPECT_EQ(refusal_to_bind({{4, 9}}), "(no error)");
  EXPECT_EQ(refusal_to_bind({{5, 9}}),
            R"(input "a" has the shape [5, 9], but the model expects [n, m], where n is at most 4)");
}

TEST_F(BuilderTest, AllowsPackedTypesOnlyInQuantization) {
  const OperandId x = input({3}, kInt4);
  EXPECT_EQ(results("dequantizeLinear", {x, input({1}), input({1}, kInt4)}), "float32[3]");
  EXPECT_TRUE(refusal("identity", {x}).starts_with("identity: input has the data type int4, but must have one of"));
  EXPECT_TRUE(
      refusal("cast", {input({3})}, {{"dataType", kUint4}}).starts_with("cast: dataType is uint4, but must be"));
}

TEST_F(BuilderTest, SqueezesOnlySizesOfOne) {
  const OperandId x = input({n, 1, 3});
  EXPECT_EQ(results("unsqueeze", {x}, {{"axes", Shape{4, 0}}}), "float32[1, n, 1, 3, 1]");
  EXPECT_EQ(refusal("unsqueeze", {x}, {{"axes", Shape{4}}}),
            "unsqueeze: axes is [4], but its items must differ and be less than the result's rank, 4");
  EXPECT_EQ(results("squeeze", {x}, {{"axes", Shape{1}}}), "float32[n, 3]");
  EXPECT_EQ(refusal("squeeze", {x}, {{"axes", Shape{2}}}),
            "squeeze: dimension 2 of input [n, 1, 3] is 3, but must be 1");
  EXPECT_EQ(refusal("squeeze", {x}, {}, ErrorCode::kNotSupported),
            "squeeze: without axes, the input's shape is [n, 1, 3], but only fixed sizes are supported there");
}

}  // namespace
}  // namespace weft
