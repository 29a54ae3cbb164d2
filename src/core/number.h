#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "core/data_type.h"
#include "core/text.h"

namespace weft {

template <typename T>
struct Codec;

/// WebNN's MLNumber: a double, or a 64-bit integer held exactly.
class Number {
 public:
  Number() = default;
  Number(double value) : value_(value) {}
  Number(Float16 value) : value_(static_cast<double>(value)) {}
  Number(std::signed_integral auto value) : value_(int64_t{value}) {}
  Number(std::unsigned_integral auto value) : value_(uint64_t{value}) {}

  /// Rounds to a float type. For an integer type it truncates and saturates, and NaN becomes 0.
  template <typename T>
  [[nodiscard]] T as() const {
    return std::visit([](auto value) { return convert<T>(value); }, value_);
  }

  /// What a tensor of `type` would hold.
  [[nodiscard]] Number rounded_to(DataType type) const {
    if (type == DataType::kInt4) return std::clamp(as<int>(), -8, 7);
    if (type == DataType::kUint4) return std::min(as<unsigned>(), 15U);
    return with_type(type, [&](auto zero) { return Number(as<decltype(zero)>()); });
  }

  friend std::string to_string(std::same_as<Number> auto const& number) {
    return std::visit([](auto value) { return text("{}", value); }, number.value_);
  }

 private:
  friend struct Codec<Number>;

  template <typename To, typename From>
  static To convert(From value) {
    using Limits = std::numeric_limits<To>;
    if constexpr (std::is_same_v<To, Float16>) {
      return Float16(static_cast<double>(value));
    } else if constexpr (std::is_floating_point_v<To>) {
      return static_cast<To>(value);
    } else if constexpr (std::is_floating_point_v<From>) {
      if (std::isnan(value)) return 0;
      if (value <= static_cast<double>(Limits::min())) return Limits::min();
      return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<To>(value);
    } else {
      if (std::in_range<To>(value)) return static_cast<To>(value);
      return std::cmp_less(value, 0) ? Limits::min() : Limits::max();
    }
  }

  std::variant<double, int64_t, uint64_t> value_;
};

}  // namespace weft
