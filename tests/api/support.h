#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <string>
#include <vector>
#include <weftnn/weftnn.hpp>

namespace weftnn {

using enum MLOperandDataType;
using Floats = std::vector<float>;

/// The message of the error that `action` throws, provided that it has this code.
inline std::string error_of(const std::function<void()>& action, ErrorCode code = ErrorCode::InvalidArgument) {
  try {
    action();
  } catch (const Error& error) {
    return (error.code() == code ? "" : "(wrong code) ") + std::string(error.what());
  }
  return "(no error)";
}

/// y = relu(x), for float32 of one size.
inline MLGraph relu_graph(const MLContext& context, const MLDimension& size) {
  MLGraphBuilder b(context);
  return b.build({{"y", b.relu(b.input("x", {Float32, {size}}))}});
}

/// Runs a graph whose one input is "x", and whose outputs are float32.
inline std::map<std::string, Floats> run(const MLContext& context, const MLGraph& graph, const MLSizes& shape,
                                         Floats x) {
  const MLNamedShapes shapes = graph.computeShapes({{"x", shape}});
  std::vector<MLTensor> tensors;
  std::vector<MLNamedTensor> outputs;
  for (const auto& [name, sizes] : shapes) {
    outputs.push_back({name.c_str(), tensors.emplace_back(context.createTensor({.shape = sizes, .readable = true}))});
  }
  context.dispatch(graph, {{"x", context.importTensor({.shape = shape}, x)}}, outputs);
  std::map<std::string, Floats> results;
  for (size_t i = 0; i < outputs.size(); ++i) results[outputs[i].name] = context.readTensor<float>(tensors[i]);
  return results;
}

}  // namespace weftnn
