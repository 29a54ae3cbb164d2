// What imported graphs have and the builders of the front ends can't make. tests/webnn_files has the rest.
#include <gtest/gtest.h>

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "formats/model_file.h"
#include "graph/builder.h"
#include "support.h"

namespace weft {
namespace {

Graph load_text(const std::string& webnn, const LoadOptions& options = {}) {
  return load_model(std::as_bytes(std::span(webnn)), options);
}

TEST(Webnn, KeepsFormulasConditionsAndBoolPorts) {
  const Dim n = Dim::named("n");
  const Dim m = Dim::named("m + 1");
  const Shape formulas = {min(n, 512), max(n - m, 0), broadcast(n, m), floor_div(floor_div(n + 1, 2) * 3, m + 1)};
  Builder builder;
  builder.input("mask", {DataType::kUint8, {n, m}}, {{"n", 600}, {"m + 1", 7}});
  builder.require({n, Relation::kAtLeast, m, "the \"window\""});
  const OperandId one = builder.constant(Tensor::scalar(DataType::kFloat32, 1));
  const OperandId y = builder.call("expand", {one}, {{"newShape", formulas}})[0];
  Graph graph = std::move(builder).build({{"y", y}});
  graph.signature.inputs[0].is_bool = true;

  const std::string webnn = webnn_text(graph);
  EXPECT_NE(webnn.find(R"x({"name": "min(512, n)", "maxSize": 512})x"), std::string::npos) << webnn;
  const Graph loaded = load_text(webnn);
  EXPECT_EQ(loaded.signature.outputs[0].descriptor.shape, formulas);
  EXPECT_TRUE(loaded.signature.inputs[0].is_bool);
  const std::vector<Extents> too_short = {{2, 3}};
  EXPECT_TRUE(
      error_of([&] { static_cast<void>(loaded.signature.bind(too_short)); }).starts_with("the \"window\" is 2"));
}

TEST(Webnn, RefusesControlOperationsByName) {
  Builder builder;
  const Shape count = builder.read_sizes(builder.input("count", {DataType::kInt64, {1}}), "Range");
  const OperandId y = builder.call("iota", {}, {{"count", count}})[0];
  const Graph graph = std::move(builder).build({{"y", y}});
  EXPECT_TRUE(error_of([&] { webnn_text(graph); }, ErrorCode::kNotSupported).starts_with("readSizes \"Range\": "));
}

TEST(Webnn, ListsMissingWeightsIfTheyAreAllowed) {
  std::vector<std::string> missing;
  const Graph graph =
      load_text(R"(webnn_graph "g" v1 { consts { w: f32[50000, 50000] @weights("fc.w"); } outputs { w; } })",
                {.allow_missing_weights = true, .missing_weights = &missing});
  EXPECT_EQ(missing, std::vector<std::string>{"fc.w"});
  EXPECT_EQ(graph[graph.outputs[0]].constant->at(2'000'000'000).as<double>(), 0);
}

}  // namespace
}  // namespace weft
