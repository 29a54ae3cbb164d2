#include "random/bounds/fusion.h"

#include <string_view>

#include "random/bounds/step.h"

namespace weft::random_graphs {
namespace {

using Names = std::initializer_list<std::string_view>;

bool is_one_of(const Operation& operation, Names names) {
  return std::ranges::count(names, operation.call.op->name) > 0;
}

/// The operations called one of `names` whose results reach `reader`, directly or only `through` such as these.
std::vector<const Operation*> sources(const Graph& graph, const Operation& reader, Names names, Names through = {}) {
  std::vector<const Operation*> found;
  std::vector<std::optional<OperandId>> read = reader.inputs;
  for (auto earlier = graph.operations.rbegin(); earlier != graph.operations.rend(); ++earlier) {
    if (std::ranges::count(read, std::optional(earlier->outputs[0])) == 0) continue;
    if (is_one_of(*earlier, names)) found.push_back(&*earlier);
    if (is_one_of(*earlier, through)) read = concatenated(std::move(read), earlier->inputs);
  }
  return found;
}

/// The length of the longest sum of products whose bias `addition` may become part of.
int64_t terms_before(const Graph& graph, const Operation& addition, const Bindings& bindings) {
  int64_t most = 0;
  for (const Operation* product : sources(graph, addition, {"conv2d", "convTranspose2d", "gemm", "matmul"},
                                          {"add", "batchNormalization", "mul", "reshape", "sub", "transpose"})) {
    const Call& call = product->call;
    const Extents weights = evaluate(graph[*product->inputs[1]].descriptor.shape, bindings);
    const int64_t terms = call.op->name.starts_with("conv")
                              ? element_count(weights) / weights[call.choice("filterLayout").find('o')]
                              : weights.end()[call.op->name == "gemm" && call.flag("bTranspose") ? -1 : -2];
    most = std::max(most, terms);
  }
  return most;
}

}  // namespace

void allow_for_fusion(const Graph& graph, const Operation& operation, const Bindings& bindings, Intervals& bounds) {
  const auto allow = [&](double ulps, double absolute = 0) {
    for (Interval& bound : bounds) bound = widened(bound, ulps, absolute);
  };
  // The 1 + erf(x) of a spelled-out GELU, which takes on the error of the function that replaces it.
  if (is_one_of(operation, {"add"}) && !sources(graph, operation, {"erf"}).empty()) allow(kGeluUlps);

  // Likewise for hardSwish. Its 1/6 is exact, where the graph's is a quarter of a ULP off. That moves the gate by up to
  // an eighth of a ULP of 1, and x is within 3 wherever the gate isn't flat.
  if (is_one_of(operation, {"mul"}) && !sources(graph, operation, {"clamp", "hardSigmoid"}, {"div", "mul"}).empty()) {
    allow(kHardSwishUlps, 3 * kUlp / 8);
  }

  // A sum of products may start from its bias. Each partial sum is then the result less the terms still to come, so
  // each addition also rounds at the size of the result.
  if (is_one_of(operation, {"add", "batchNormalization", "sub"})) {
    if (const int64_t terms = terms_before(graph, operation, bindings)) allow(summation_ulps(terms));
  }
}

}  // namespace weft::random_graphs
