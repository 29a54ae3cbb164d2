// Measures the fixed cost of a dispatch from C++, through the shared library. Fails if that reaches a microsecond.
#include <algorithm>
#include <chrono>
#include <iostream>
#include <limits>
#include <weftnn/weftnn.hpp>

namespace {

/// The best of many short batches, since some of them escape whatever else the machine is doing.
double nanoseconds_per_call(const auto& call) {
  using Clock = std::chrono::steady_clock;
  constexpr int kBatches = 2000;
  constexpr int kCalls = 200;
  double best = std::numeric_limits<double>::infinity();
  for (int batch = 0; batch < kBatches; ++batch) {
    const Clock::time_point start = Clock::now();
    for (int i = 0; i < kCalls; ++i) call();
    best = std::min(best, std::chrono::duration<double, std::nano>(Clock::now() - start).count() / kCalls);
  }
  return best;
}

}  // namespace

int main() try {
  using enum weftnn::MLOperandDataType;
  constexpr double kLimit = 1000;
  const weftnn::MLContext context;
  const auto tensor = [&] { return context.createTensor({Float32, {4}}); };
  const weftnn::MLTensor x = tensor(), y = tensor(), sum = tensor();

  std::cout << context.description() << '\n';
  double worst = 0;
  for (const weftnn::MLDimension& size : {weftnn::MLDimension(4), weftnn::MLDimension("n")}) {
    weftnn::MLGraphBuilder b(context);
    const auto graph = b.build({{"sum", b.add(b.input("x", {Float32, {size}}), b.input("y", {Float32, {size}}))}});
    const double time = nanoseconds_per_call([&] { context.dispatch(graph, {{"x", x}, {"y", y}}, {{"sum", sum}}); });
    std::cout << "add of 4 floats, " << (size.name.empty() ? "fixed" : "named") << " size: " << time << " ns\n";
    worst = std::max(worst, time);
  }
  return worst < kLimit ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
