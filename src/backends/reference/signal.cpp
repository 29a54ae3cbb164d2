// dft, by its definition.
#include <complex>
#include <numbers>

#include "backends/reference/step.h"

namespace weft::reference {
namespace {

void dft(const Step& step) {
  const int64_t length = step.input().extents().end()[-2];
  const bool inverse = step.call.flag("inverse");
  const double angle = (inverse ? 2 : -2) * std::numbers::pi / static_cast<double>(length);
  const double scale = inverse ? 1 / static_cast<double>(length) : 1;
  const std::vector<double> parts = load<double>(step.input());
  for (int64_t i = 0; i < step.result().size() / 2; ++i) {
    const int64_t frequency = i % length;
    std::complex<double> sum;
    for (int64_t time = 0; time < length; ++time) {
      const int64_t at = 2 * (i - frequency + time);
      sum += std::complex(parts[at], parts[at + 1]) *
             std::polar(scale, angle * static_cast<double>(frequency * time % length));
    }
    store(step.result(), 2 * i, sum.real());
    store(step.result(), 2 * i + 1, sum.imag());
  }
}

}  // namespace

Rules signal_rules() { return {{"dft", dft}}; }

}  // namespace weft::reference
