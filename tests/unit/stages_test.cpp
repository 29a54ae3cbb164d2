#include "compiler/stages.h"

#include <gtest/gtest.h>

#include <memory>
#include <numeric>
#include <string_view>
#include <utility>
#include <vector>

#include "api/model.h"
#include "backends/cpu/cpu.h"
#include "core/allocator.h"
#include "core/system.h"
#include "graph/builder.h"

namespace weft {
namespace {

class Stages : public testing::Test {
 protected:
  using Names = std::vector<std::vector<std::string_view>>;
  static constexpr int64_t kWidth = 256;

  OperandId call(std::string_view op, Operands operands, const Options& options = {}) {
    return builder.call(op, std::move(operands), options)[0];
  }
  Dim read(OperandId integer) { return builder.read_sizes(integer, "read")[0]; }
  Dim read_input(const std::string& name) { return read(builder.input(name, {DataType::kUint32, {}})); }
  OperandId repeated(OperandId row, const Dim& count) {
    return call("expand", {row}, {{"newShape", Shape{count, kWidth}}});
  }
  OperandId weights(float first) {
    const Tensor tensor(DataType::kFloat32, {kWidth, kWidth});
    std::iota(tensor.elements<float>().begin(), tensor.elements<float>().end(), first);
    return builder.constant(tensor);
  }
  Graph build(OperandId y) { return std::move(builder).build({{"y", y}}); }

  /// The operators in each segment.
  Names segments(OperandId y) {
    Names names;
    for (const Graph& segment : cut_into_stages(build(y)).segments) {
      names.emplace_back();
      for (const Operation& operation : segment.operations) names.back().push_back(operation.call.op->name);
    }
    return names;
  }

  Builder builder;
  OperandId x = builder.input("x", {DataType::kFloat32, {1, kWidth}});
};

TEST_F(Stages, AReadThatNothingUsesIsDropped) {
  read_input("n");
  EXPECT_FALSE(build(call("relu", {x})).has_control());
}

TEST_F(Stages, AReadThatOnlyARequirementUsesStays) {
  builder.require({read_input("n"), Relation::kEquals, 1, "n"});
  EXPECT_TRUE(build(call("relu", {x})).has_control());
}

TEST_F(Stages, IndependentReadsShareOneCut) {
  const Dim first = read(call("argMax", {x}, {{"axis", 1}}));
  const OperandId early = repeated(call("relu", {x}), first);
  const Dim second = read(call("argMin", {x}, {{"axis", 1}}));
  EXPECT_EQ(segments(call("add", {early, repeated(x, second)})),
            (Names{{"argMax", "argMin"}, {"relu", "expand", "expand", "add"}}));
}

TEST_F(Stages, EachSegmentDerivesItsOwnWeights) {
  const OperandId w = call("transpose", {weights(0)});
  const Dim count = read(call("argMax", {call("matmul", {x, w})}, {{"axis", 1}}));
  EXPECT_EQ(segments(call("matmul", {repeated(x, count), w})),
            (Names{{"transpose", "matmul", "argMax"}, {"transpose", "expand", "matmul"}}));
}

TEST_F(Stages, BranchesKeepOneCopyOfCommonWeights) {
  const OperandId common = weights(0);
  const auto branch = [&](float first) {
    return builder.block([&] { return std::vector{call("matmul", {call("matmul", {x, common}), weights(first)})}; });
  };
  const Dim condition = read_input("c");
  Graph graph = build(builder.branch(condition, branch(1), branch(2), "if")[0]);

  int64_t held = 0;
  const Allocator system;
  const Allocator counting = [&](int64_t bytes) {
    const AllocatorScope inner(system);
    held += bytes;
    const std::shared_ptr<std::byte> memory = allocate(bytes);
    return std::shared_ptr<std::byte>(memory.get(), [&held, bytes, memory](std::byte*) { held -= bytes; });
  };
  const AllocatorScope scope(counting);
  const Model model(std::move(graph), *cpu::make_backend({.threads = 1}));
  EXPECT_EQ(held / byte_size(DataType::kFloat32, Extents{kWidth, kWidth}), 3);
}

}  // namespace
}  // namespace weft
