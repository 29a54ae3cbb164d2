// Fast Fourier transforms of any length. They work in double, so that weak frequencies survive beside strong ones.
#include <algorithm>
#include <array>
#include <bit>
#include <complex>
#include <numbers>
#include <utility>
#include <vector>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

using Complex = std::complex<double>;

/// A pass costs its radix for each element. Past this, two transforms of a power of two are about as quick.
constexpr int64_t kMaxRadix = 31;

/// Without the recovery from NaN that makes std::complex's product slow.
Complex times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

/// exp(-2 pi i * k / n).
Complex root_of_unity(int64_t k, int64_t n) {
  return std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(n));
}

bool has_small_factors(int64_t length) {
  for (int64_t factor = 2; factor <= kMaxRadix; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length == 1;
}

/// The forward transform of a length that has only small factors, with one of Stockham's passes for each.
class Stockham {
 public:
  explicit Stockham(int64_t length) : roots_(length) {
    for (int64_t k = 0; k < length; ++k) roots_[k] = root_of_unity(k, length);
  }

  [[nodiscard]] int64_t length() const { return std::ssize(roots_); }

  /// Passes alternate between the two arrays. The result ends up in `data`, which may by then point to the other.
  void transform(Complex*& data, Complex*& spare) const {
    for (int64_t stride = 1, radix = 2; stride < length(); stride *= radix) {
      while (length() / stride % radix != 0) ++radix;
      radix == 2 ? halve(data, spare, stride) : divide(data, spare, stride, radix);
      std::swap(data, spare);
    }
  }

 private:
  /// Turns `stride` interleaved transforms into `radix` times as many shorter ones.
  void divide(const Complex* from, Complex* to, int64_t stride, int64_t radix) const {
    const int64_t part = length() / radix;
    for (int64_t k = 0; k < radix; ++k) {
      std::array<Complex, kMaxRadix> factors;
      for (int64_t r = 0; r < radix; ++r) factors[r] = roots_[r * k % radix * part];
      for (int64_t first = 0; first < part; first += stride) {
        for (int64_t i = 0; i < stride; ++i) {
          Complex sum = from[first + i];
          for (int64_t r = 1; r < radix; ++r) sum += times(from[r * part + first + i], factors[r]);
          to[first * radix + k * stride + i] = times(sum, roots_[first * k]);
        }
      }
    }
  }

  /// The same for a radix of 2, whose factors are 1 and -1.
  void halve(const Complex* from, Complex* to, int64_t stride) const {
    const int64_t half = length() / 2;
    for (int64_t first = 0; first < half; first += stride) {
      const Complex root = roots_[first];
      for (int64_t i = first; i < first + stride; ++i) {
        const Complex a = from[i];
        const Complex b = from[half + i];
        to[first + i] = a + b;
        to[first + stride + i] = times(a - b, root);
      }
    }
  }

  std::vector<Complex> roots_;
};

/// The forward transform of any length. One with a large factor is a convolution with a chirp, as Bluestein showed.
class Transform {
 public:
  explicit Transform(int64_t length)
      : passes_(has_small_factors(length) ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length - 1))) {
    const int64_t padded = passes_.length();
    if (padded == length) return;
    std::vector<Complex> memory(2 * padded);
    Complex* filter = memory.data();
    Complex* spare = filter + padded;
    for (int64_t k = 0, square = 0; k < length; square = (square + 2 * k++ + 1) % (2 * length)) {
      chirp_.push_back(root_of_unity(square, 2 * length));
      filter[k] = filter[(padded - k) % padded] = conj(chirp_[k]) / static_cast<double>(padded);
    }
    passes_.transform(filter, spare);
    response_.assign(filter, filter + padded);
  }

  /// How many elements `run` needs.
  [[nodiscard]] int64_t memory_size() const { return 2 * passes_.length(); }

  /// The signal is at the start of `memory`, and the result somewhere within it.
  const Complex* run(Complex* memory) const {
    Complex* data = memory;
    Complex* spare = memory + passes_.length();
    if (chirp_.empty()) {
      passes_.transform(data, spare);
      return data;
    }
    std::fill(std::transform(chirp_.begin(), chirp_.end(), data, data, times), spare, Complex());
    passes_.transform(data, spare);
    // Conjugating before and after turns the forward transform into the inverse.
    std::transform(response_.begin(), response_.end(), data, data,
                   [](Complex a, Complex b) { return conj(times(a, b)); });
    passes_.transform(data, spare);
    std::transform(chirp_.begin(), chirp_.end(), data, data, [](Complex a, Complex b) { return times(a, conj(b)); });
    return data;
  }

 private:
  Stockham passes_;
  std::vector<Complex> chirp_, response_;
};

struct FourierStep {
  Transform transform;
  Address input, result;
  int64_t signals, length;
  bool inverse;

  void operator()(const Frame& frame) const {
    constexpr int64_t kCostOfAnElement = 32;
    const double scale = inverse ? 1 / static_cast<double>(length) : 1;
    const double sign = inverse ? -1 : 1;  // conjugates
    frame.parallel_ranges(signals, length * kCostOfAnElement, [&](int64_t first, int64_t end, std::byte* scratch) {
      auto* memory = reinterpret_cast<Complex*>(scratch);
      for (int64_t signal = first; signal < end; ++signal) {
        const float* from = frame.at<float>(input) + 2 * signal * length;
        float* to = frame.at<float>(result) + 2 * signal * length;
        for (int64_t i = 0; i < length; ++i) memory[i] = {from[2 * i], sign * from[2 * i + 1]};
        const Complex* spectrum = transform.run(memory);
        for (int64_t i = 0; i < length; ++i) {
          to[2 * i] = static_cast<float>(scale * spectrum[i].real());
          to[2 * i + 1] = static_cast<float>(scale * sign * spectrum[i].imag());
        }
      }
    });
  }
};

}  // namespace

void plan(Planner& planner, const prim::Fourier& fourier) {
  const View input = planner.dense_input(0);
  const int64_t length = input.extents.end()[-2];
  Transform transform(length);
  const int64_t scratch_bytes = transform.memory_size() * int64_t{sizeof(Complex)};
  planner.add_step(FourierStep{std::move(transform), input.address, planner.result(0).address,
                               input.size() / (2 * length), length, fourier.inverse},
                   scratch_bytes);
}

}  // namespace weft::cpu
