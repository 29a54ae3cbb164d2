// Conversions between floats and integers, with a scale and a zero point for each block of elements.
#include <cmath>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

/// Stores `convert` of each element with its scale and zero point. A double holds any of them exactly.
template <typename Convert>
Rule blockwise(Convert convert) {
  return [=](const Step& step) {
    const Extents& extents = step.input().extents();
    const Extents& blocks = step.input(1).extents();
    const Extents strides = dense_strides(extents);
    for (int64_t i = 0; i < step.result().size(); ++i) {
      int64_t block = 0;
      for (int axis = 0; axis < step.rank(); ++axis) {
        block = block * blocks[axis] + i / strides[axis] % extents[axis] / (extents[axis] / blocks[axis]);
      }
      store(step.result(), i,
            convert(step.input().at(i).as<double>(), step.input(1).at(block).as<double>(),
                    step.input(2).at(block).as<double>()));
    }
  };
}

/// The quotient is a float32, which decides what is a tie. NaN counts as 0, and storing the result saturates it.
double quantize(double x, double scale, double zero_point) {
  const double steps = std::nearbyint(static_cast<float>(x / scale));
  return std::isnan(steps) ? zero_point : steps + zero_point;
}

double dequantize(double x, double scale, double zero_point) { return (x - zero_point) * scale; }

}  // namespace

Rules quantization_rules() {
  return {{"quantizeLinear", blockwise(quantize)}, {"dequantizeLinear", blockwise(dequantize)}};
}

}  // namespace weft::reference
