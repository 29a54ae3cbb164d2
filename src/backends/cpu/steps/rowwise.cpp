// Steps that work along the last axis.
#include "backends/cpu/steps/epilogue.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

constexpr int64_t kCostPerElement = 4;

}  // namespace

void plan(Planner& planner, const prim::Softmax& /*softmax*/) {
  const Address input = planner.dense_input(0).address;
  const View& result = planner.result(0);
  const int64_t length = result.extents.back();
  planner.add_step([=, output = result.address, rows = result.size() / length,
                    kernel = planner.kernels().softmax](const Frame& frame) {
    frame.parallel_ranges(rows, length * kCostPerElement, [&](int64_t first, int64_t end, std::byte*) {
      kernel(frame.at<float>(input) + first * length, frame.at<float>(output) + first * length, end - first, length);
    });
  });
}

void plan(Planner& planner, const prim::Normalize& normalize) {
  const Address input = planner.dense_input(0).address;
  const Epilogue epilogue(planner, {});
  const int64_t length = epilogue.columns();
  const int64_t rows = element_count(planner.extents()) / length;
  constexpr int64_t kStaysInCache = 2048;
  const int64_t band = ceil_div(kStaysInCache, length);
  const auto epsilon = static_cast<float>(normalize.epsilon);
  auto step = [=, kernel = planner.kernels().normalize](const Frame& frame) {
    frame.parallel_ranges(rows, length * kCostPerElement, [&](int64_t first, int64_t end, std::byte* scratch) {
      for (; first < end; first += band) {
        const int64_t count = std::min(band, end - first);
        kernel(frame.at<float>(input) + first * length, epilogue.result(frame, first), count, length, epsilon);
        epilogue.complete(frame, first, count, 0, length, scratch);
      }
    });
  };
  planner.add_step(std::move(step), epilogue.scratch_bytes());
}

}  // namespace weft::cpu
