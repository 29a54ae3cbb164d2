#include "differential/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

namespace weft::differential {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// The distance from `value` to the next larger magnitude of its type.
double spacing(double value, DataType type) {
  const bool half = type == DataType::kFloat16;
  return std::ldexp(1.0, std::max(std::ilogb(value), half ? -14 : -126) - (half ? 10 : 23));
}

/// Judges one tensor's elements by their error over the error allowed, so that more than 1 fails.
template <typename T>
class Judge {
 public:
  Judge(const Tensor& expected, Tolerance tolerance) : type_(expected.type()), tolerance_(tolerance) {
    if (type_ == DataType::kFloat16) tolerance_.ulps = std::min(tolerance.ulps, 1.0);
    if (tolerance.of_scale == 0) return;
    double scale = 1;
    for (const T element : expected.elements<T>()) {
      const double magnitude = std::abs(static_cast<double>(element));
      if (magnitude > scale && magnitude < kUnbounded) scale = magnitude;
    }
    slack_ = tolerance.of_scale * scale;
  }

  [[nodiscard]] double excess(T actual, T expected) const {
    if constexpr (std::is_integral_v<T>) {
      return actual == expected ? 0 : kUnbounded;
    } else {
      const auto a = static_cast<double>(actual);
      const auto e = static_cast<double>(expected);
      if (a == e) return tolerance_.signed_zeros && std::signbit(a) != std::signbit(e) ? kUnbounded : 0;
      const double error = std::abs(a - e);
      if (error <= slack_) return 0;
      if (!std::isfinite(error)) return std::isnan(a) && std::isnan(e) ? 0 : kUnbounded;
      return error / (slack_ + tolerance_.ulps * spacing(e, type_));
    }
  }

 private:
  DataType type_;
  Tolerance tolerance_;
  double slack_ = 0;
};

Tensor unpack(const Tensor& packed) {
  Tensor tensor(unpacked(packed.type()), packed.extents());
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, packed.at(i));
  return tensor;
}

}  // namespace

bool same_bits(const Tensor& a, const Tensor& b) {
  return a.descriptor() == b.descriptor() && (a.size() == 0 || std::memcmp(a.data(), b.data(), a.byte_size()) == 0);
}

std::optional<std::string> find_mismatch(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (actual.descriptor() != expected.descriptor()) {
    return text("it is {}, not {}", actual.descriptor(), expected.descriptor());
  }
  if (is_packed(expected.type())) return find_mismatch(unpack(actual), unpack(expected), tolerance);
  int64_t wrong = 0;
  int64_t worst = 0;
  double worst_excess = 0;
  with_type(expected.type(), [&]<typename T>(T) {
    const Judge<T> judge(expected, tolerance);
    const T* a = actual.elements<T>().data();
    const T* e = expected.elements<T>().data();
    for (int64_t i = 0, size = expected.size(); i < size; ++i) {
      const double excess = judge.excess(a[i], e[i]);
      if (excess > 1) ++wrong;
      if (excess > worst_excess) {
        worst = i;
        worst_excess = excess;
      }
    }
  });
  if (wrong == 0) return std::nullopt;
  return text("{} of {} elements are wrong; element {} is {}, not {}, which is {:.3} times the allowed error", wrong,
              expected.size(), worst, actual.at(worst), expected.at(worst), worst_excess);
}

}  // namespace weft::differential
