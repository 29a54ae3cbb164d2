// The C boundary: options, statuses, lifetimes and callbacks. The C++ API wraps it, and so sets the scenes.

#include <weftnn/weftnn.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "allocations.h"
#include "support.h"

extern "C" size_t call_with_every_option(weftnn_builder* b, const weftnn_operand* x, weftnn_named_operand* outputs);

namespace weftnn {
namespace {

std::string refusal(weftnn_status status, weftnn_status expected = WEFTNN_INVALID_ARGUMENT) {
  return status == expected ? weftnn_last_error_message() : "(status " + std::to_string(status) + ")";
}

constexpr int64_t kTwo = 2;
constexpr weftnn_sizes kPair = {&kTwo, 1, nullptr, nullptr};

class Options : public testing::Test {
 protected:
  void expect_results(const MLGraph& graph) const {
    const std::map<std::string, Floats> expected = {
        {"none", {2, 0, 3, 4, 5, 0}},
        {"bool", {0, 2, 0, 0, 4, 9}},
        {"true by default", {2, 0, 0, 4, 5, 0}},
        {"signed", {0, -2, 3, 0, 0, -6}},
        {"double", Floats(6, 0.5)},
        {"number", {2, -2, 2, 2, 2, -6}},
        {"choice", {2, 2, -2, 3, 4, 4, 5, -6}},
        {"list", {3, 3}},
        {"empty list", {2, -2, 3, 4, 5, -6}},
        {"no list", {6}},
        {"data type", {2, 1}},
        {"floats", {2, 2, -2, -2, 3, 3, 4, 4, 5, 5, -6, -6}},
        {"choices", {-394}},  // z = r = 3 * 2 + 2 * 2, n = 3 * 2 + r * 2 * 2, and (1 - z) * n + z * 2
        {"operand", {20, -17, -17, 80}},
        {"count of parts", {2, -2, 3, 4, 5, -6}},
        {"sizes of parts", {-2, 3, 2, 5, -6, 4}},
    };
    EXPECT_EQ(run(context, graph, {2, 3}, {2, -2, 3, 4, 5, -6}), expected);
  }

  MLContext context;
  MLGraphBuilder b{context};
  MLOperand x = b.input("x", {Float32, {2, 3}});
};

TEST_F(Options, OfEveryKindFromC) {
  std::array<weftnn_named_operand, 32> outputs{};
  const size_t count = call_with_every_option(b, x, outputs.data());
  weftnn_graph* graph = nullptr;
  ASSERT_EQ(weftnn_builder_build(b, nullptr, outputs.data(), count, &graph), WEFTNN_OK) << weftnn_last_error_message();
  expect_results(MLGraph(graph));
}

TEST_F(Options, OfEveryKindFromCpp) {
  constexpr auto kRelu = MLRecurrentNetworkActivation::Relu;
  const MLOperand state = b.slice(x, {0, 0}, {1, 1});
  const MLOperand corner = b.slice(x, {0, 2}, std::vector<uint32_t>{1, 1});
  const MLOperand weight = b.expand(state, {3, 1});
  const std::vector<MLOperand> columns = b.split(x, {1, 2}, {.axis = 1});
  expect_results(b.build({
      {"none", b.relu(x)},
      {"bool", b.cumulativeSum(x, 1, {.exclusive = true})},
      {"true by default", b.triangular(x, {.upper = false})},
      {"signed", b.triangular(x, {.diagonal = 1})},
      {"double", b.linear(x, {.alpha = 0, .beta = 0.5})},
      {"number", b.clamp(x, {.maxValue = 2})},
      {"choice", b.pad(x, {0, 1}, {0, 0}, {.mode = MLPaddingMode::Edge})},
      {"list", b.reduceSum(x, {.axes = {1}})},
      {"empty list", b.reduceSum(x, {.axes = {}})},
      {"no list", b.reduceSum(x, {.label = "all"})},
      {"data type", b.cast(b.argMax(x, 1, {.outputDataType = Int64}), Float32)},
      {"floats", b.resample2d(b.reshape(x, {1, 1, 2, 3}), {.scales = {1, 2}})},
      {"choices", b.gruCell(corner, weight, weight, state, 1, {.activations = {kRelu, kRelu}})},
      {"operand", b.gemm(x, x, {.c = corner, .bTranspose = true})},
      {"count of parts", b.concat(b.split(x, 2), 1)},
      {"sizes of parts", b.concat({columns[1], columns[0]}, 1)},
  }));
}

TEST_F(Options, ThatAreMalformedAreRefusedByName) {
  const weftnn_operand* const input = x;
  const weftnn_operand* result = nullptr;
  const auto call = [&](const char* name, weftnn_option option) {
    return weftnn_builder_call_one(b, name, &input, 1, &option, 1, "here", &result);
  };
  EXPECT_EQ(refusal(call("elu", {"alpha", 99, {}})), R"(elu "here": alpha: 99 is not a kind of option)");
  EXPECT_EQ(refusal(call("elu", weftnn_option_word("alpha", "one"))),
            R"(elu "here": alpha is "one", but must be a finite number)");
  EXPECT_EQ(refusal(call("elu", weftnn_option_int("beta", 1))),
            R"(elu "here": there is no option "beta"; the operator takes alpha)");
  EXPECT_EQ(refusal(call("cast", weftnn_option_data_type("dataType", 42))),
            R"(cast "here": dataType: 42 is not a data type)");
  EXPECT_EQ(refusal(call("reverse", weftnn_option_sizes("axes", {nullptr, 1, nullptr, nullptr}))),
            R"(reverse "here": axes: a list of sizes is null, but has a length of 1)");
  EXPECT_EQ(refusal(call("split", weftnn_option_int("splits", 2))),
            "split gives a list, so it needs weftnn_builder_call");
  EXPECT_EQ(refusal(call("fft", weftnn_option_int("axis", 0)), WEFTNN_NOT_SUPPORTED),
            R"(the operator "fft" is not supported)");
  EXPECT_EQ(result, nullptr);
}

/// Calls `function` with every argument zero or null.
template <typename Result, typename... Args>
Result with_nulls(Result (*function)(Args...)) {
  return function(Args{}...);
}

TEST(Nulls, AreRefusedOrIgnoredByEveryFunction) {
  const auto expect_refused = [](auto... functions) {
    for (const std::string& message : {refusal(with_nulls(functions))...}) EXPECT_TRUE(message.ends_with(" is null"));
  };
  expect_refused(weftnn_context_create, weftnn_context_op_support_limits, weftnn_context_create_tensor,
                 weftnn_context_import_tensor, weftnn_context_create_constant_tensor, weftnn_context_write_tensor,
                 weftnn_context_read_tensor, weftnn_context_load, weftnn_context_dispatch, weftnn_context_run,
                 weftnn_graph_compute_shapes, weftnn_builder_create, weftnn_builder_input, weftnn_builder_constant,
                 weftnn_builder_constant_scalar, weftnn_builder_constant_tensor, weftnn_builder_call,
                 weftnn_builder_call_one, weftnn_builder_size_product, weftnn_builder_build, weftnn_builder_save,
                 weftnn_builder_webnn_text, weftnn_context_load_from_memory);
  const auto ignore = [](auto... functions) { (with_nulls(functions), ...); };
  ignore(weftnn_context_destroy, weftnn_context_release, weftnn_tensor_destroy, weftnn_tensor_release,
         weftnn_graph_destroy, weftnn_graph_release, weftnn_builder_release);
  EXPECT_FALSE(weftnn_context_accelerated(nullptr));
  EXPECT_STREQ(weftnn_context_description(nullptr), "");
  EXPECT_EQ(weftnn_tensor_descriptor(nullptr).data_type + weftnn_operand_descriptor(nullptr).data_type, 0);
  EXPECT_EQ(weftnn_tensor_byte_length(nullptr) + weftnn_tensor_flags(nullptr), 0U);
  EXPECT_EQ(weftnn_graph_inputs(nullptr).count + weftnn_graph_outputs(nullptr).count, 0U);
}

TEST(Nulls, AreNamedAmongGoodArguments) {
  const MLContext context;
  const MLGraph graph = relu_graph(context, 2);
  MLGraphBuilder b(context);
  const weftnn_operand* operand = nullptr;
  weftnn_tensor* tensor = nullptr;
  EXPECT_EQ(refusal(weftnn_builder_input(nullptr, "x", WEFTNN_FLOAT32, kPair, &operand)), "the builder is null");
  EXPECT_EQ(refusal(weftnn_builder_input(b, nullptr, WEFTNN_FLOAT32, kPair, &operand)), "the input's name is null");
  EXPECT_EQ(refusal(weftnn_builder_relu(b, nullptr, nullptr, &operand)), "relu: the operand input is missing");
  EXPECT_EQ(refusal(weftnn_builder_constant(b, WEFTNN_FLOAT32, kPair, nullptr, 8, &operand)),
            "the buffer is null, but has a length of 8");
  EXPECT_EQ(refusal(weftnn_context_create_tensor(nullptr, WEFTNN_FLOAT32, kPair, 0, &tensor)), "the context is null");
  EXPECT_EQ(refusal(weftnn_context_dispatch(context, nullptr, nullptr, 0, nullptr, 0)), "the graph is null");
  EXPECT_EQ(refusal(weftnn_context_dispatch(context, graph, nullptr, 1, nullptr, 1)),
            "the list of inputs is null, but has a length of 1");
  EXPECT_EQ(error_of([&] { context.dispatch(graph, {{"x", MLTensor()}}, {}); }), R"(input "x" is null)");
  EXPECT_EQ(error_of([&] { b.build({{"y", MLOperand()}}); }), R"(output "y" is null)");
}

TEST(LastError, BelongsToItsThreadAndOutlastsSuccess) {
  ASSERT_EQ(refusal(weftnn_set_logging(9, nullptr, nullptr)), "the log level is 9, but must be from 0 to 4");
  std::thread([] {
    EXPECT_STREQ(weftnn_last_error_message(), "");
    weftnn_context_create(nullptr, nullptr);
  }).join();
  const MLContext context;
  EXPECT_STREQ(weftnn_last_error_message(), "the log level is 9, but must be from 0 to 4");
}

TEST(ContextOptions, ThatAreReservedMustBeZero) {
  weftnn_context_options options{};
  options.reserved[3] = 1;
  weftnn_context* context = nullptr;
  EXPECT_EQ(weftnn_context_create(&options, &context), WEFTNN_NOT_SUPPORTED);
  EXPECT_EQ(context, nullptr);
}

TEST(Logging, ReachesTheCallbackAtItsLevel) {
  std::vector<std::string> lines;
  const weftnn_log_callback keep = [](void* to, weftnn_log_level level, const char* message) {
    static_cast<decltype(&lines)>(to)->push_back(std::to_string(level) + " " + message);
  };
  weftnn_set_logging(WEFTNN_LOG_WARNING, keep, &lines);
  const MLContext context({.deviceType = MLDeviceType::Npu});
  weftnn_builder_create(context, nullptr);
  weftnn_set_logging(WEFTNN_LOG_OFF, keep, &lines);
  weftnn_builder_create(context, nullptr);
  setLogging(LogLevel::Off);
  EXPECT_EQ(lines, (std::vector<std::string>{"2 no back end runs on NPU 0, so the context uses the CPU",
                                             "1 the place for the builder is null"}));
}

TEST(Logging, GoesToStderrWithoutACallback) {
  testing::internal::CaptureStderr();
  setLogging(LogLevel::Info);
  const MLContext context;
  setLogging(LogLevel::Off);
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "weftnn info: created a context on " + context.description() + "\n");
}

TEST(Exceptions, FromACallbackBecomeAStatus) {
  setLogging(LogLevel::Info, [](LogLevel, const char*) { throw std::runtime_error("the log is full"); });
  weftnn_context* context = nullptr;
  EXPECT_EQ(refusal(weftnn_context_create(nullptr, &context), WEFTNN_INTERNAL_ERROR), "the log is full");
  setLogging(LogLevel::Off);
}

/// Counts the bytes that are out, and gives no more than `budget` blocks.
struct Memory : std::pmr::memory_resource {
  void* do_allocate(size_t size, size_t alignment) override {
    if (budget-- <= 0) throw std::bad_alloc();
    bytes += size;
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* block, size_t size, size_t alignment) override {
    bytes -= size;
    std::pmr::new_delete_resource()->deallocate(block, size, alignment);
  }
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::atomic<size_t> bytes = 0;
  std::atomic<int> budget = 1 << 30;
};

/// y = softmax(x @ w) @ w, which has weights, an arena and work for several threads.
MLGraph dense_graph(const MLContext& context) {
  MLGraphBuilder b(context);
  const MLOperand w = b.constant({Float32, {256, 256}}, Floats(65536, 1));
  return b.build({{"y", b.matmul(b.softmax(b.matmul(b.input("x", {Float32, {"rows", 256}}), w), 1), w)}});
}

TEST(Allocator, HoldsTensorsWeightsAndArenasUntilDestroy) {
  Memory memory;
  const MLContext context({.allocator = &memory});
  const MLTensor x = context.createTensor({Float32, {64, 256}}), y = context.createTensor({Float32, {64, 256}});
  EXPECT_GE(memory.bytes, 2 * x.byteLength());
  const MLGraph graph = dense_graph(context);
  const size_t before = memory.bytes;
  EXPECT_GE(before, 2 * x.byteLength() + 65536 * sizeof(float));
  context.dispatch(graph, {{"x", x}}, {{"y", y}});
  EXPECT_GT(memory.bytes, before);
  context.destroy();
  EXPECT_EQ(memory.bytes, 0U);
}

TEST(Allocator, GraphsShareAnArenaUntilTheLastIsGone) {
  Memory memory;
  const MLContext context({.allocator = &memory});
  const MLTensor x = context.createTensor({Float32, {64, 256}}), y = context.createTensor({Float32, {64, 256}});
  const size_t tensors = memory.bytes;
  const MLGraph first = dense_graph(context), second = dense_graph(context);
  context.dispatch(first, {{"x", x}}, {{"y", y}});
  const size_t with_one_arena = memory.bytes;
  context.dispatch(second, {{"x", x}}, {{"y", y}});
  EXPECT_EQ(memory.bytes, with_one_arena);
  first.destroy();
  second.destroy();
  EXPECT_EQ(memory.bytes, tensors);
}

TEST(Allocator, MayRunOutAtAnyBlock) {
  Floats y;
  for (int budget = 0; y.empty(); ++budget) {
    Memory memory;
    memory.budget = budget;
    try {
      const MLContext context({.allocator = &memory});
      y = run(context, dense_graph(context), {1, 256}, Floats(256))["y"];
      EXPECT_GT(budget, 2);
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), ErrorCode::OutOfMemory) << error.what();
    }
    ASSERT_EQ(memory.bytes, 0U);
  }
  EXPECT_EQ(y, Floats(256, 1));
}

TEST(Handles, MayBeReleasedInAnyOrder) {
  std::array order = {0, 1, 2, 3, 4};
  do {
    Memory memory;
    std::optional<MLContext> context(MLContextOptions{.threads = 1, .allocator = &memory});
    std::optional<MLGraphBuilder> b(*context);
    std::optional tensor = context->createConstantTensor({Float32, {2}}, Floats{1, 2});
    std::optional sum = b->add(b->input("x", {Float32, {2}}), b->constant(*tensor));
    std::optional graph = b->build({{"y", *sum}});
    const std::array<std::function<void()>, 5> release = {[&] { context.reset(); }, [&] { b.reset(); },
                                                          [&] { tensor.reset(); }, [&] { sum.reset(); },
                                                          [&] { graph.reset(); }};
    for (const int next : order) {
      release.at(static_cast<size_t>(next))();
      if (context && graph) {
        ASSERT_EQ(run(*context, *graph, {2}, {10, 20})["y"], (Floats{11, 22}));
      }
      ASSERT_TRUE(!sum || sum->shape() == MLSizes{2});
    }
    ASSERT_EQ(memory.bytes, 0U);
  } while (std::ranges::next_permutation(order).found);
}

TEST(Dispatch, AllocatesNothingAtSizesThatItHasMet) {
  for (const int threads : {1, 3}) {
    const MLContext context({.threads = threads});
    const MLGraph relu = relu_graph(context, 4), dense = dense_graph(context);
    const auto make = [&](const MLSizes& shape) { return context.createTensor({.shape = shape}); };
    const std::array tensors = {make({4}), make({4}), make({1, 256}), make({1, 256}), make({64, 256}), make({64, 256})};
    const auto count_allocations = [&] {
      const size_t before = allocations_so_far();
      for (size_t i = 0; i < tensors.size(); i += 2) {
        context.dispatch(i == 0 ? relu : dense, {{"x", tensors[i]}}, {{"y", tensors[i + 1]}});
      }
      return allocations_so_far() - before;
    };
    EXPECT_GT(count_allocations(), 0U);  // so the count does see into the library
    for (int i = 0; i < 10; ++i) EXPECT_EQ(count_allocations(), 0U);
  }
}

}  // namespace
}  // namespace weftnn
