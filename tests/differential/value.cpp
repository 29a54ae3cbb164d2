#include "differential/value.h"

namespace weft::differential {
namespace {

Value leaf(Node::Kind kind, Shape shape, DataType type, Fill fill) {
  return {std::make_shared<Node>(Node{kind, {type, std::move(shape)}, fill ? std::move(fill) : typical(type)})};
}

std::vector<Number> special_floats(double largest, double smallest_normal, double smallest) {
  std::vector<Number> values = {kNan};
  for (const double magnitude :
       {0.0,   smallest, smallest_normal, 1e-3,    0.5,        1.0,    1.5,    2.0,    2.5,    3.0,     14.0,
        127.5, 255.5,    65519.0,         65520.0, 0x1p23 + 1, 0x1p31, 0x1p32, 0x1p63, 0x1p64, largest, kInf}) {
    values.insert(values.end(), {magnitude, -magnitude});
  }
  return values;
}

}  // namespace

Fill uniform(double low, double high) {
  return [=](int64_t, uint64_t random) { return Number(low + (high - low) * static_cast<double>(random) * 0x1p-64); };
}

Fill whole(int64_t low, int64_t high) {
  return [=](int64_t, uint64_t random) { return Number(low + static_cast<int64_t>(random % (high - low + 1))); };
}

Fill cycle(std::vector<Number> values) {
  return [values = std::move(values)](int64_t index, uint64_t) { return values[index % values.size()]; };
}

Fill among(std::vector<Number> values) {
  return [values = std::move(values)](int64_t, uint64_t random) { return values[random % values.size()]; };
}

Fill planted(Fill fill, int64_t index, Number value) {
  return [=, fill = std::move(fill)](int64_t i, uint64_t random) { return i == index ? value : fill(i, random); };
}

Fill typical(DataType type) {
  return with_type(type, []<typename T>(T) -> Fill {
    if constexpr (std::is_integral_v<T>) {
      return [](int64_t, uint64_t random) { return Number(static_cast<T>(random)); };
    } else {
      return uniform(-1, 1);
    }
  });
}

std::vector<Number> special_values(DataType type) {
  return with_type(type, []<typename T>(T) -> std::vector<Number> {
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_same_v<T, Float16>) {
      return special_floats(65504, 0x1p-14, 0x1p-24);
    } else if constexpr (std::is_same_v<T, float>) {
      return special_floats(Limits::max(), Limits::min(), Limits::denorm_min());
    } else {
      std::vector<Number> values = {Limits::min(), Limits::min() + 1, Limits::max() / 2 + 1, Limits::max() - 1,
                                    Limits::max()};
      constexpr int64_t kOne = 1;
      for (const int64_t value :
           Extents{0, 1, -1, 2, -2, 3, -7, 31, 64, 65520, kOne << 24, (kOne << 24) + 1, kOne << 53, (kOne << 53) + 1}) {
        if (std::in_range<T>(value)) values.emplace_back(value);
      }
      return values;
    }
  });
}

Value input(Shape shape, DataType type, Fill fill) {
  return leaf(Node::Kind::kInput, std::move(shape), type, std::move(fill));
}

Value weight(Shape shape, DataType type, Fill fill) {
  return leaf(Node::Kind::kWeight, std::move(shape), type, std::move(fill));
}

Value constant(Number value, DataType type) { return leaf(Node::Kind::kConstant, {}, type, cycle({value})); }

Value op(std::string_view name, std::vector<std::optional<Value>> operands, Options options) {
  return {std::make_shared<Node>(
      Node{.kind = Node::Kind::kCall, .name = name, .operands = std::move(operands), .options = std::move(options)})};
}

Value operator+(const Value& a, const Value& b) { return op("add", {a, b}); }
Value operator-(const Value& a, const Value& b) { return op("sub", {a, b}); }
Value operator*(const Value& a, const Value& b) { return op("mul", {a, b}); }
Value operator/(const Value& a, const Value& b) { return op("div", {a, b}); }
Value matmul(const Value& a, const Value& b) { return op("matmul", {a, b}); }
Value cast(const Value& x, DataType type) { return op("cast", {x}, {{"dataType", type}}); }
Value reshape(const Value& x, const Shape& shape) { return op("reshape", {x}, {{"newShape", shape}}); }
Value softmax(const Value& x, int axis) { return op("softmax", {x}, {{"axis", axis}}); }

Value transpose(const Value& x, const Shape& permutation) {
  return op("transpose", {x}, {{"permutation", permutation}});
}

Value slice(const Value& x, const Shape& starts, const Shape& sizes, const Shape& strides) {
  Options options = {{"starts", starts}, {"sizes", sizes}};
  if (!strides.empty()) options.emplace_back("strides", strides);
  return op("slice", {x}, options);
}

Value pad(const Value& x, const Shape& before, const Shape& after, const Options& options) {
  return op("pad", {x}, concatenated({{"beginningPadding", before}, {"endingPadding", after}}, options));
}

Value reduce(std::string_view name, const Value& x, const Shape& axes, bool keep) {
  return op(name, {x}, {{"axes", axes}, {"keepDimensions", keep}});
}

std::vector<DataType> types_of(std::string_view name) {
  std::vector<DataType> types(kDataTypes.begin(), kDataTypes.end());
  std::erase_if(types, [&](DataType type) { return !find_operator(name)->operands.front().types.contains(type); });
  return types;
}

}  // namespace weft::differential
