// Graphs as plain expressions, such as `op("relu", {input({2, 3}) + weight({3})})`. An expression only describes its
// graph, so the harness can build it in several ways.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace weft::differential {

using enum DataType;

inline constexpr double kInf = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr double kFloatMax = std::numeric_limits<float>::max();

/// The element at `index`, given 64 seeded random bits.
using Fill = std::function<Number(int64_t index, uint64_t random)>;

Fill uniform(double low, double high);
/// Both ends included. Sums of these are exact in any order, so one lost term shows even among thousands.
Fill whole(int64_t low, int64_t high);
/// The values in order, over and over.
Fill cycle(std::vector<Number> values);
/// The values at random.
Fill among(std::vector<Number> values);
/// Like `fill`, except at one index.
Fill planted(Fill fill, int64_t index, Number value);
/// Floats within ±1, and integers over their whole range.
Fill typical(DataType type);

/// The limits of `type`, and the numbers at which rounding, saturation or a detour through floats would show.
std::vector<Number> special_values(DataType type);

struct Node;
struct Value {
  std::shared_ptr<const Node> node;
  size_t result = 0;  ///< Which of the operator's results.
};
using Values = std::vector<Value>;

struct Node {
  enum class Kind : uint8_t { kInput, kWeight, kConstant, kCall };
  Kind kind;

  Descriptor descriptor{};
  Fill fill{};

  std::string_view name{};
  std::vector<std::optional<Value>> operands{};
  Options options{};
};

/// Without a fill, the values are typical.
Value input(Shape shape, DataType type = kFloat32, Fill fill = {});
/// A constant in one build of the graph, and an input in another.
Value weight(Shape shape, DataType type = kFloat32, Fill fill = {});
/// A scalar that is a constant in every build.
Value constant(Number value, DataType type = kFloat32);
Value op(std::string_view name, std::vector<std::optional<Value>> operands, Options options = {});

inline Value input(Shape shape, Fill fill) { return input(std::move(shape), kFloat32, std::move(fill)); }
inline Value weight(Shape shape, Fill fill) { return weight(std::move(shape), kFloat32, std::move(fill)); }

Value operator+(const Value& a, const Value& b);
Value operator-(const Value& a, const Value& b);
Value operator*(const Value& a, const Value& b);
Value operator/(const Value& a, const Value& b);
Value matmul(const Value& a, const Value& b);
Value cast(const Value& x, DataType type);
Value reshape(const Value& x, const Shape& shape);
Value transpose(const Value& x, const Shape& permutation);
Value slice(const Value& x, const Shape& starts, const Shape& sizes, const Shape& strides = {});
Value pad(const Value& x, const Shape& before, const Shape& after, const Options& options = {});
Value softmax(const Value& x, int axis);
Value reduce(std::string_view name, const Value& x, const Shape& axes, bool keep = true);

/// The types that the operator table allows for an operator's first operand.
std::vector<DataType> types_of(std::string_view name);

}  // namespace weft::differential
