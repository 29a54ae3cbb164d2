// What Python can't reach. tests/onnx_export checks the operators.
#include <gtest/gtest.h>

#include <filesystem>
#include <iterator>
#include <random>

#include "api/model.h"
#include "backends/reference/reference.h"
#include "formats/onnx/export/export.h"
#include "formats/onnx/import.h"
#include "graph/builder.h"
#include "unit/support.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

Tensor counting(const Extents& extents, int64_t first) {
  Tensor tensor(DataType::kInt32, extents);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, first + i);
  return tensor;
}

/// Each output as text, for the input x.
std::vector<std::string> outputs_for(const Graph& graph, const Tensor& x) {
  const auto backend = reference::make_backend();
  std::vector<std::string> outputs;
  for (const Tensor& output : Model(graph, *backend).run(std::vector<NamedTensor>{{"x", x}})) {
    std::string& described = outputs.emplace_back(to_string(output.descriptor()));
    for (int64_t i = 0; i < output.size(); ++i) described += text(" {}", output.at(i));
  }
  return outputs;
}

TEST(OnnxExport, CoversTheOperatorTable) {
  for (const Operator& op : all_operators()) EXPECT_TRUE(onnx::can_export(op)) << op.name;
}

TEST(OnnxExport, KeepsOutputsThatNoNodeOfTheirOwnMakes) {
  Builder builder;
  const OperandId x = builder.input("x", {DataType::kInt32, {Dim::named("n")}});
  const OperandId negated = builder.call("neg", {x})[0];
  const OperandId constant = builder.constant(counting({2}, 5));
  const Graph graph =
      std::move(builder).build({{"x", x}, {"copy", x}, {"a", negated}, {"b", negated}, {"c", constant}});
  const Graph again = onnx::import_model(onnx::export_model(graph));
  EXPECT_EQ(describe(again.signature.outputs), describe(graph.signature.outputs));
  EXPECT_EQ(outputs_for(again, counting({3}, 1)), outputs_for(graph, counting({3}, 1)));
}

TEST(OnnxExport, KeepsBoolPorts) {
  Builder builder;
  const OperandId x = builder.input("x", {DataType::kUint8, {2}});
  const OperandId opposite = builder.call("logicalNot", {x})[0];
  const OperandId either = builder.call("max", {x, opposite})[0];
  Graph graph = std::move(builder).build({{"either", either}, {"number", opposite}});
  graph.signature.inputs[0].is_bool = graph.signature.outputs[0].is_bool = true;
  const Signature again = onnx::import_model(onnx::export_model(graph)).signature;
  EXPECT_EQ(describe(concatenated(again.inputs, again.outputs)), R"("x" bool[2], "either" bool[2], "number" uint8[2])");
}

TEST(OnnxExport, WritesBranchesLoopsAndSizesThatDependOnValues) {
  Builder builder;
  const OperandId x = builder.input("x", {DataType::kInt32, {2}});
  const Shape read = builder.read_sizes(x, "sizes");
  const auto with = [&](std::string_view op, const Operands& operands, const Options& options = {}) {
    return builder.block([&] { return builder.call(op, operands, options); });
  };
  const Block doubled = with("concat", {x, x}, {{"axis", 0}});
  const OperandId chosen = builder.branch(read[0], doubled, with("neg", {x}), "choice")[0];
  const auto turn = [&](OperandId number, const std::vector<OperandId>& carried) {
    const OperandId longer = builder.call("concat", {carried[0], x}, {{"axis", 0}})[0];
    return Turn{{longer, number}, builder.graph()[longer].descriptor.shape[0] - 8};
  };
  const std::vector<OperandId> looped = builder.loop(read[1], {chosen}, turn, "growth");
  const Graph graph = std::move(builder).build({{"chosen", chosen}, {"grown", looped[0]}, {"turns", looped[1]}});
  const Graph again = onnx::import_model(onnx::export_model(graph));
  for (const int first : {-1, 0, 5}) {
    EXPECT_EQ(outputs_for(again, counting({2}, first)), outputs_for(graph, counting({2}, first))) << first;
  }
}

TEST(OnnxExport, ChecksTheConditionsThatNoOperatorDoes) {
  Builder builder;
  const Dim n = Dim::named("n");
  const OperandId x = builder.input("x", {DataType::kInt32, {n}});
  builder.require({n, Relation::kAtLeast, 2, "the length"});
  const Graph graph = std::move(builder).build({{"x", x}, {"y", x}});
  const Graph again = onnx::import_model(onnx::export_model(graph));
  EXPECT_EQ(outputs_for(again, counting({2}, 0)), outputs_for(graph, counting({2}, 0)));
  const std::string error = error_of([&] { outputs_for(again, counting({1}, 0)); });
  EXPECT_NE(error.find("the length"), std::string::npos) << error;
}

class LargeOnnxExport : public testing::Test {
 protected:
  LargeOnnxExport() { fs::create_directory(folder); }
  ~LargeOnnxExport() override { fs::remove_all(folder); }

  /// With two weights of 6000 bytes, and a small one.
  static Graph weighted(int64_t first) {
    Builder builder;
    OperandId sum = builder.input("x", {DataType::kInt32, {1}});
    for (const int64_t size : {1500, 1, 1500}) {
      sum = builder.call("add", {sum, builder.constant(counting({size}, first++))})[0];
    }
    return std::move(builder).build({{"sum", sum}});
  }

  static constexpr int64_t kLimit = 10000;
  const fs::path folder = fs::temp_directory_path() / text("weftnn-export-{}", std::random_device()());
  const fs::path path = folder / "modèle.onnx";
  const fs::path data = folder / "modèle.onnx.data";
  const Tensor x = counting({1}, 7);
};

TEST_F(LargeOnnxExport, PutsWeightsInASecondFileOnlyPastTheLimit) {
  EXPECT_EQ(onnx::export_model(weighted(0), path).files, std::vector{path});
  EXPECT_EQ(onnx::export_model(weighted(0), path, kLimit).files, (std::vector{path, data}));
  EXPECT_LT(fs::file_size(path), 1000);
  EXPECT_EQ(fs::file_size(data), 8192 + 6000);
  EXPECT_EQ(outputs_for(onnx::import_model(path), x), outputs_for(weighted(0), x));
}

TEST_F(LargeOnnxExport, LeavesTheOldWeightsIfTheModelCannotBeWritten) {
  onnx::export_model(weighted(0), path, kLimit);
  const fs::path moved = folder / "moved.onnx";
  fs::rename(path, moved);
  fs::create_directory(path);
  EXPECT_EQ(error_of([&] { onnx::export_model(weighted(1), path, kLimit); }, ErrorCode::kInvalidFile),
            path.string() + ": cannot write the file: Is a directory");
  EXPECT_EQ(outputs_for(onnx::import_model(moved), x), outputs_for(weighted(0), x));
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 3);
}

}  // namespace
}  // namespace weft
