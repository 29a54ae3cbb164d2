#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ops/operator.h"

namespace weft {

/// An operator with a valid value for each of its options.
struct Call {
  const Operator* op;
  std::string label;
  std::vector<OptionValue> options;  ///< In the table's order, with defaults filled in.

  /// How errors name the call, as in `conv2d "stem"`.
  [[nodiscard]] std::string place() const;
  /// The position of an operand among the call's operands.
  [[nodiscard]] size_t operand_index(std::string_view name) const;

  [[nodiscard]] const OptionValue& option(std::string_view name) const;
  [[nodiscard]] bool has_option(std::string_view name) const { return option(name).index() != 0; }

  [[nodiscard]] bool flag(std::string_view name) const { return std::get<bool>(option(name)); }
  [[nodiscard]] Number number(std::string_view name) const { return std::get<Number>(option(name)); }
  [[nodiscard]] int64_t integer(std::string_view name) const { return number(name).as<int64_t>(); }
  [[nodiscard]] double real(std::string_view name) const { return number(name).as<double>(); }
  [[nodiscard]] const std::string& choice(std::string_view name) const { return std::get<std::string>(option(name)); }
  [[nodiscard]] DataType data_type(std::string_view name) const { return std::get<DataType>(option(name)); }
  [[nodiscard]] const Shape& sizes(std::string_view name) const { return std::get<Shape>(option(name)); }
  /// An option of the kind kSize.
  [[nodiscard]] Dim size(std::string_view name) const;
  [[nodiscard]] const std::vector<double>& reals(std::string_view name) const {
    return std::get<std::vector<double>>(option(name));
  }
  [[nodiscard]] const std::vector<std::string>& choices(std::string_view name) const {
    return std::get<std::vector<std::string>>(option(name));
  }
  [[nodiscard]] Extents integers(std::string_view name) const { return evaluate(sizes(name), {}); }
  /// A list of axes that the shape rule has accepted, or `fallback` if it was left out.
  [[nodiscard]] Axes axes_or(std::string_view name, Axes fallback) const;
};

}  // namespace weft
