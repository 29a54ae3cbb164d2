// WebNN's objects, as a C++ caller uses them.

#include <algorithm>
#include <array>
#include <fstream>
#include <thread>

#include "support.h"

namespace weftnn {
namespace {

static_assert(std::is_convertible_v<std::vector<std::string>, MLSizes> && !std::is_convertible_v<std::string, MLSizes>);

class Api : public testing::Test {
 protected:
  MLContext context;
  MLGraphBuilder b{context};
};

TEST(Context, FollowsItsOptions) {
  EXPECT_TRUE(MLContext({.threads = 3}).description().ends_with("3 threads)"));
  EXPECT_TRUE(MLContext({.powerPreference = MLPowerPreference::LowPower}).description().ends_with("1 thread)"));
  EXPECT_TRUE(MLContext().accelerated());
  EXPECT_FALSE(MLContext({.accelerated = false}).accelerated());
  const MLContext reference({.backend = "reference"});
  EXPECT_TRUE(reference.description().starts_with("reference"));
  EXPECT_EQ(run(reference, relu_graph(reference, 2), {2}, {-1, 1})["y"], (Floats{0, 1}));
  EXPECT_TRUE(error_of([] { const MLContext other({.backend = "tpu"}); }).starts_with(R"(there is no back end "tpu")"));
}

TEST(Context, CachesItsGraphs) {
  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / "weftnn_api_test_cache";
  std::filesystem::remove_all(folder);
  const MLContext reader({.cacheDir = folder.string(), .requireCache = true});
  const auto miss = [&](uint32_t size) { return error_of([&] { relu_graph(reader, size); }, ErrorCode::InvalidFile); };
  EXPECT_TRUE(miss(2).starts_with("the graph is not in the cache")) << miss(2);
  EXPECT_FALSE(exists(folder));

  const MLContext writer({.cacheDir = folder.string()});
  std::filesystem::remove(folder);
  relu_graph(writer, 2);
  EXPECT_EQ(run(reader, relu_graph(reader, 2), {2}, {-1, 1})["y"], (Floats{0, 1}));
  EXPECT_TRUE(miss(3).starts_with("the graph is not in the cache")) << miss(3);
  EXPECT_EQ(error_of([] { const MLContext other({.requireCache = true}); }),
            "the cache is required, but no folder is given for it");
  std::filesystem::remove_all(folder);
}

TEST(Context, CachesAFileHoweverItsPathIsSpelled) {
  const std::filesystem::path folder = std::filesystem::path(testing::TempDir()) / "weftnn_api_test_paths";
  const std::filesystem::path digits = WEFTNN_EXAMPLES "/digits";
  std::filesystem::remove_all(folder);
  const MLContext writer({.cacheDir = folder.string()});
  const MLContext reader({.cacheDir = folder.string(), .requireCache = true});
  const auto error_at = [](const MLContext& context, const std::filesystem::path& path) {
    return error_of([&] { static_cast<void>(context.load(path)); }, ErrorCode::InvalidFile);
  };
  EXPECT_EQ(error_at(writer, digits / "./digits.onnx"), "(no error)");
  EXPECT_EQ(error_at(reader, digits / "../digits//digits.onnx"), "(no error)");
  EXPECT_EQ(error_at(writer, ""), error_at(MLContext(), ""));

  // After a link, `..` leads somewhere else than it seems to.
  std::filesystem::copy(digits / "digits.onnx", folder);
  std::filesystem::create_directory_symlink(digits, folder / "link");
  EXPECT_EQ(error_at(writer, folder / "digits.onnx"), "(no error)");
  const std::filesystem::path through_link = folder / "link/../digits.onnx";
  EXPECT_TRUE(error_at(reader, through_link).starts_with(through_link.string() + " is not in the cache"));
  std::filesystem::remove_all(folder);
}

TEST_F(Api, ReportsSupportLimits) {
  const MLOpSupportLimits limits = context.opSupportLimits();
  EXPECT_EQ(limits.preferredInputLayout, "nhwc");
  EXPECT_EQ(limits.constant.dataTypes.size(), 10U);
  EXPECT_EQ(limits.input.rankRange.max, 8U);
  EXPECT_GE(limits.operators.size(), 95U);
  const MLTensorLimits& filter = limits.operators.at("conv2d").at("filter");
  EXPECT_EQ(filter.dataTypes, (std::vector{Float32, Float16}));
  EXPECT_EQ(std::pair(filter.rankRange.min, filter.rankRange.max), std::pair(4U, 4U));
  EXPECT_EQ(limits.operators.at("equal").at("output").dataTypes, std::vector{Uint8});
}

TEST_F(Api, ConvolvesWithDesignatedOptions) {
  const MLOperand x = b.input("x", {Float32, {1, 1, 3, 3}});
  const MLOperand w = b.constant({Float32, {1, 1, 1, 1}}, std::array{2.0F});
  const MLOperand bias = b.reshape(b.constant(Float32, 0.5), {1});
  const MLOperand y = b.conv2d(x, w, {.strides = {2, 2}, .bias = bias});
  EXPECT_EQ(y.dataType(), Float32);
  EXPECT_EQ(y.shape(), (MLSizes{1, 1, 2, 2}));
  EXPECT_EQ(run(context, b.build({{"y", y}}), x.shape(), {1, 2, 3, 4, 5, 6, 7, 8, 9})["y"],
            (Floats{2.5, 6.5, 14.5, 18.5}));
}

TEST_F(Api, RunMakesItsOwnOutputs) {
  const MLGraph graph = relu_graph(context, "n");
  Floats x = {-1, 2, -3};
  const MLTensor first = context.run(graph, {{"x", context.importTensor({.shape = {3}}, x)}}).at("y");
  EXPECT_EQ(first.shape(), MLSizes{3});
  EXPECT_EQ(context.readTensor<float>(context.run(graph, {{"x", first}}).at("y")), (Floats{0, 2, 0}));
  EXPECT_TRUE(error_of([&] { static_cast<void>(context.run(graph, {})); }).starts_with(R"(input "x" is missing)"));
  first.destroy();
  EXPECT_EQ(error_of([&] { static_cast<void>(context.run(graph, {{"x", first}})); }), R"(input "x" is destroyed)");
}

TEST_F(Api, ProfilesADispatch) {
  const MLOperand x = b.input("x", {Float32, {2}});
  const MLGraph graph = b.build({{"y", b.relu(x, {.label = "gate"})}});
  Floats in = {-1, 2}, out = {9, 9};
  const MLTensor input = context.importTensor({.shape = {2}}, in), output = context.importTensor({.shape = {2}}, out);
  const MLNamedTensor inputs = {"x", input}, outputs = {"y", output};
  EXPECT_EQ(weftnn_context_profile(context, graph, &inputs, 1, &outputs, 1, nullptr, nullptr), WEFTNN_INVALID_ARGUMENT);
  EXPECT_EQ(out, (Floats{9, 9}));

  const std::vector<MLStep> steps = context.profile(graph, {inputs}, {outputs});
  EXPECT_EQ(out, (Floats{0, 2}));
  ASSERT_EQ(steps.size(), 1U);
  EXPECT_EQ(steps[0].sources, std::vector<std::string>{R"(relu "gate")"});
  EXPECT_EQ(steps[0].result, "float32[2]");
}

TEST_F(Api, KeepsIntegersExact) {
  constexpr uint64_t kLarge = ~uint64_t{0} - 2;
  const MLGraph graph = b.build({{"y", b.clamp(b.constant(Uint64, kLarge + 1), {.maxValue = kLarge})}});
  const MLTensor y = context.createTensor({.dataType = Uint64, .readable = true});
  context.dispatch(graph, {}, {{"y", y}});
  EXPECT_EQ(context.readTensor<uint64_t>(y), std::vector{kLarge});
}

TEST_F(Api, CallsByNameAndHasTheShapeExtensions) {
  const MLOperand x = b.input("x", {Float32, {"n", 1, 2}});
  EXPECT_EQ(b.squeeze(x, {.axes = {1}}).shape(), (MLSizes{"n", 2}));
  EXPECT_EQ(b.unsqueeze(x, {0}).shape(), (MLSizes{1, "n", 1, 2}));
  const MLOperand scaled = b.call("linear", {x}, {{"alpha", 2}, {"beta", 0.5}})[0];
  auto results = run(context, b.build({{"shape", b.cast(b.shape(x), Float32)}, {"y", scaled}}), {1, 1, 2}, {1, 2});
  EXPECT_EQ(results["shape"], (Floats{1, 1, 2}));
  EXPECT_EQ(results["y"], (Floats{2.5, 4.5}));
}

TEST_F(Api, TakesZeroForAZeroPointThatIsLeftOut) {
  const MLOperand scale = b.constant({Float32, {1}}, Floats{0.5});
  const MLOperand quantized = b.quantizeLinear(b.input("x", {Float32, {3}}), scale);
  EXPECT_EQ(quantized.dataType(), Uint8);
  const MLOperand nibbles = b.constant({Int4, {3}}, std::array<uint8_t, 2>{0xF2, 0x07});
  const MLGraph graph =
      b.build({{"y", b.dequantizeLinear(quantized, scale)}, {"nibbles", b.dequantizeLinear(nibbles, scale)}});
  auto results = run(context, graph, {3}, {-1, 1.6F, 200});
  EXPECT_EQ(results["y"], (Floats{0, 1.5, 127.5}));
  EXPECT_EQ(results["nibbles"], (Floats{1, -0.5, 3.5}));
}

TEST_F(Api, ServesEveryValueOfANamedSize) {
  const MLOperand x = b.input("x", {Float32, {{"batch", 4}, 2}});
  EXPECT_EQ(x.shape()[0].maxSize, 4);
  const MLOperand flat = b.reshape(x, {b.sizeProduct(x.shape())});
  EXPECT_EQ(error_of([&] { b.reshape(x, {"bacth", 2}); }),
            R"(reshape: newShape: no operand of this builder has a size named "bacth")");
  const MLGraph graph = b.build({{"y", flat}});
  EXPECT_EQ(graph.inputs()[0].shape, (MLSizes{"batch", 2}));
  EXPECT_EQ(graph.outputs()[0].shape[0].name, "2 * batch");
  EXPECT_EQ(graph.computeShapes({{"x", {3, 2}}}), (MLNamedShapes{{"y", {6}}}));
  for (const size_t batch : {1U, 4U, 2U}) {
    EXPECT_EQ(run(context, graph, {batch, 2}, Floats(2 * batch, 7))["y"], Floats(2 * batch, 7));
  }
  const auto refusal = [&](const MLNamedShapes& shapes) {
    return error_of([&] { static_cast<void>(graph.computeShapes(shapes)); });
  };
  EXPECT_TRUE(refusal({{"x", {5, 2}}}).ends_with("where batch is at most 4"));
  EXPECT_TRUE(refusal({}).starts_with(R"(input "x" is missing)"));
  EXPECT_EQ(refusal({{"x", std::vector(9, 1)}}), R"(input "x" has rank 9, but the most is 8)");
}

TEST_F(Api, BuildsOnceAndSurvivesARefusedCall) {
  const MLOperand x = b.input("x", {Float32, {2}});
  EXPECT_TRUE(error_of([&] { b.softmax(x, 1, {.label = "scores"}); }).starts_with(R"(softmax "scores": axis)"));
  EXPECT_EQ(error_of([&] { MLGraphBuilder(context).relu(x); }), "relu: input is from another builder");
  EXPECT_EQ(run(context, b.build({{"y", b.neg(x)}}), {2}, {1, 2})["y"], (Floats{-1, -2}));
  EXPECT_EQ(error_of([&] { b.relu(x); }, ErrorCode::InvalidState), "the builder has already built its graph");
}

TEST_F(Api, BuildsWithoutAContextUntilTheEnd) {
  MLGraphBuilder loose;
  const MLOperand y = loose.mul(loose.input("x", {Float32, {2}}), loose.constant(Float32, 3));
  EXPECT_TRUE(error_of([&] {
                loose.constant(context.createConstantTensor({}, Floats{1}));
              }).starts_with("a builder without a context takes no tensors"));
  EXPECT_EQ(error_of([&] { loose.build({{"y", y}}); }, ErrorCode::InvalidState),
            "the builder has no context, so build must be given one");
  EXPECT_EQ(run(context, loose.build(context, {{"y", y}}), {2}, {1, 2})["y"], (Floats{3, 6}));
}

TEST_F(Api, ReadsAndWritesTensorsAsTheirFlagsAllow) {
  const MLTensor open = context.createTensor({.dataType = Int32, .shape = {2}, .readable = true, .writable = true});
  EXPECT_TRUE(open.readable() && open.writable() && !open.constant());
  EXPECT_EQ(context.readTensor<int32_t>(open), (std::vector{0, 0}));
  context.writeTensor(open, std::array{3, -4});
  EXPECT_EQ(context.readTensor<int32_t>(open), (std::vector{3, -4}));
  EXPECT_EQ(error_of([&] { context.writeTensor(open, std::array{3}); }),
            "the buffer has 4 bytes, but int32[2] takes 8");
  EXPECT_TRUE(error_of([&] { context.writeTensor(open, Floats{3, 4}); }).starts_with("the buffer's elements must"));
  EXPECT_EQ(error_of([&] { MLContext().writeTensor(open, std::array{3, 4}); }), "the tensor is from another context");

  const MLTensor closed = context.createTensor({Float32, {1}});
  EXPECT_EQ(error_of([&] { context.writeTensor(closed, Floats(1)); }), "the tensor was not created writable");
  EXPECT_EQ(error_of([&] { context.readTensor(closed, Floats(1)); }), "the tensor was not created readable");
  EXPECT_TRUE(error_of([&] { static_cast<void>(context.createTensor({Float32, {0}})); }).starts_with("the shape is"));
  EXPECT_EQ(context.createTensor({.shape = {0}, .allowEmpty = true}).byteLength(), 0U);
}

TEST_F(Api, KeepsAConstantTensorsValuesInTheGraph) {
  const MLTensor weights = context.createConstantTensor({Float32, {2}}, Floats{2, 3});
  EXPECT_TRUE(weights.constant());
  const MLGraph graph = b.build({{"y", b.mul(b.input("x", {Float32, {2}}), b.constant(weights))}});
  EXPECT_EQ(error_of([&] { context.dispatch(graph, {{"x", weights}}, {}); }),
            R"(input "x" is a constant tensor, which only a builder takes)");
  weights.destroy();
  EXPECT_EQ(run(context, graph, {2}, {5, 7})["y"], (Floats{10, 21}));
}

TEST_F(Api, DispatchesInTheCallersMemory) {
  const MLGraph graph = relu_graph(context, "n");
  Floats memory = {-1, 2, 9, 9, 9};
  const auto part = [&](size_t first, size_t count) {
    return context.importTensor({Float32, {count}}, std::span(memory).subspan(first, count));
  };
  const MLTensor x = part(0, 2);
  const auto dispatch = [&](const MLTensor& y) { context.dispatch(graph, {{"x", x}}, {{"y", y}}); };
  memory[1] = 4;
  dispatch(part(2, 2));
  EXPECT_EQ(error_of([&] { dispatch(x); }), R"(input "x" and output "y" are the same tensor)");
  EXPECT_EQ(error_of([&] { dispatch(part(1, 2)); }), R"(the memory of input "x" overlaps that of output "y")");
  EXPECT_EQ(error_of([&] { dispatch(part(2, 3)); }), R"(output "y" has the shape [3], but the model gives [2])");
  EXPECT_EQ(memory, (Floats{-1, 4, 0, 4, 9}));
  const std::span misaligned = std::as_writable_bytes(std::span(memory)).subspan(1, 4);
  EXPECT_EQ(error_of([&] { static_cast<void>(context.importTensor({}, misaligned)); }),
            "the memory of a tensor of float32 must be aligned to 4 bytes");
}

TEST_F(Api, RefusesWhatIsDestroyed) {
  const MLGraph graph = relu_graph(context, 1);
  const MLTensor x = context.createTensor({Float32, {1}}), y = context.createTensor({Float32, {1}});
  const auto dispatch = [&] { context.dispatch(graph, {{"x", x}}, {{"y", y}}); };
  y.destroy();
  EXPECT_EQ(error_of(dispatch), R"(output "y" is destroyed)");
  EXPECT_EQ(y.shape(), MLSizes{1});
  graph.destroy();
  EXPECT_EQ(error_of(dispatch, ErrorCode::InvalidState), "the graph is destroyed");
  context.destroy();
  context.destroy();
  EXPECT_EQ(error_of(dispatch, ErrorCode::InvalidState), "the context is destroyed");
  EXPECT_EQ(error_of([&] { b.input("x", {}); }, ErrorCode::InvalidState), "the context is destroyed");
}

TEST_F(Api, DispatchesOnSeveralThreadsWhileOneDestroys) {
  const MLGraph graph = relu_graph(context, "n");
  const auto work = [&](size_t size) {
    const Floats x(size, static_cast<float>(size));
    try {
      for (int i = 0; size != 1 || i < 100; ++i) EXPECT_EQ(run(context, graph, {size}, x)["y"], x);
    } catch (const Error& error) {
      EXPECT_TRUE(std::string(error.what()).ends_with("is destroyed")) << error.what();
    }
    context.destroy();
  };
  const std::array threads = {std::jthread(work, 1U), std::jthread(work, 20U), std::jthread(work, 3000U)};
}

TEST_F(Api, SavesWithoutAContextAndLoadsAgain) {
  MLGraphBuilder unattached;
  const MLNamedOperands outputs = {{"y 1", unattached.neg(unattached.input("x", {Float32, {"n"}}))}};
  const std::filesystem::path path = std::filesystem::path(testing::TempDir()) / "weftnn_api_test.webnn";
  const std::vector<MLRenaming> renamed = unattached.save(outputs, path);
  ASSERT_EQ(renamed.size(), 1U);
  EXPECT_TRUE(renamed[0].isOutput && renamed[0].from == "y 1" && renamed[0].to == "y_1");
  const std::string text = unattached.webnnText(outputs, {.maxSize = 4});
  EXPECT_NE(text.find("dyn(\"n\", 4)"), std::string::npos) << text;

  for (const MLGraph& graph : {context.load(path), context.loadFromMemory(text)}) {
    Floats x = {1, -2};
    Floats y(2);
    context.dispatch(graph, {{"x", context.importTensor({Float32, {2}}, x)}},
                     {{"y_1", context.importTensor({Float32, {2}}, y)}});
    EXPECT_EQ(y, (Floats{-1, 2}));
  }
  std::filesystem::remove(path);
}

TEST_F(Api, LoadsAnOnnxFile) {
  const std::filesystem::path digits = WEFTNN_EXAMPLES "/digits";
  const MLGraph graph = context.load(digits / "digits.onnx");
  EXPECT_EQ(graph.inputs()[0].name, "image");
  const MLTensor image = context.createTensor({.shape = {1, 1, 16, 16}, .writable = true});
  std::vector<char> pixels(image.byteLength());
  std::ifstream(digits / "seven.npy", std::ios::binary)
      .seekg(-std::ssize(pixels), std::ios::end)
      .read(pixels.data(), std::ssize(pixels));
  context.writeTensor(image, pixels);
  Floats scores(10);
  context.dispatch(graph, {{"image", image}}, {{"probabilities", context.importTensor({Float32, {1, 10}}, scores)}});
  EXPECT_EQ(std::ranges::max_element(scores) - scores.begin(), 7);

  for (const char* name : {"absent.onnx", "seven.npy"}) {
    const std::string message =
        error_of([&] { static_cast<void>(context.load(digits / name)); }, ErrorCode::InvalidFile);
    EXPECT_TRUE(message.find(name) != std::string::npos && !message.starts_with("(")) << message;
  }
}

}  // namespace
}  // namespace weftnn
