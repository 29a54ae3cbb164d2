// Finds where a signal rises, with one graph that serves signals of any length.

#include <array>
#include <iostream>
#include <vector>
#include <weftnn/weftnn.hpp>

int main() try {
  using enum weftnn::MLOperandDataType;
  const weftnn::MLContext context;

  weftnn::MLGraphBuilder b(context);
  const auto signal = b.input("signal", {Float32, {1, 1, 1, "length"}});
  const auto filter = b.constant({Float32, {1, 1, 1, 2}}, std::array{-1.0F, 1.0F});
  const auto steps = b.conv2d(signal, filter, {.padding = {0, 0, 1, 0}, .label = "difference"});
  const weftnn::MLGraph graph = b.build({{"rises", b.relu(steps)}});

  // The input lies in our own memory, and the output in the context's.
  std::vector<float> samples = {0, 0, 3, 3, 1, 5};
  const auto input = context.importTensor({Float32, {1, 1, 1, samples.size()}}, samples);
  const auto shapes = graph.computeShapes({{"signal", input.shape()}});
  const auto output = context.createTensor({.dataType = Float32, .shape = shapes.at("rises"), .readable = true});
  context.dispatch(graph, {{"signal", input}}, {{"rises", output}});

  std::cout << "rises:";
  for (const float rise : context.readTensor<float>(output)) std::cout << ' ' << rise;
  std::cout << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
