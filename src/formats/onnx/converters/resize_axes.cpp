#include "formats/onnx/converters/resize_axes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace weft::onnx {
namespace {

/// Opset 11 has no way to leave an input out but to make it empty.
std::optional<Value> given_list(Node& n, size_t index) {
  const std::optional<Value> list = n.optional_input(index);
  return list && element_count(list->shape) != 0 ? list : std::nullopt;
}

/// The items of a list of floats. Exporters join constant ones for the batch and channels to others that they compute,
/// and those stay constants here.
std::vector<Formula> float_items(Node& n, const Value& list, size_t count, std::string_view name) {
  if (list.shape != Shape{static_cast<int64_t>(count)})
    fail("{} has the shape {}, but must have {} items", name, list.shape, count);
  std::vector<Formula> items;
  items.reserve(count);
  for (int64_t i = 0; i < static_cast<int64_t>(count); ++i) items.push_back(Formula(n, list).as_float().item(0, i));

  const Graph& graph = n.builder().graph();
  const auto source = std::ranges::find(graph.operations, std::vector{list.id}, &Operation::outputs);
  if (source == graph.operations.end() || source->call.op->name != "concat") return items;
  auto item = items.begin();
  for (const std::optional<OperandId>& id : source->inputs) {
    const OperandInfo part = graph[id.value()];  // a copy, since constants add operands
    for (int64_t i = 0; i < part.descriptor.shape[0].evaluate({}); ++i, ++item) {
      if (part.constant) *item = item->like(part.constant->loaded().at(i).as<double>());
    }
  }
  return items;
}

std::optional<double> known(const Formula& x) {
  return x.constant ? std::optional(x.constant->at(0).as<double>()) : std::nullopt;
}

/// The simplest fraction that rounds to `scale`, which is what a scale such as 0.6 stands for, or else its exact value.
Fraction to_fraction(Node& n, const Formula& scale) {
  constexpr int64_t kCandidates = 4096;
  constexpr double kFinest = 0x1p32;
  const Formula counted = Formula::iota(n, kCandidates, DataType::kFloat32) + 1;
  const Formula denominators = counted.where(counted < kCandidates, kFinest);
  const Formula numerators = (denominators * scale).apply("roundEven");
  const Formula fits = (numerators / denominators).equals(scale).with("logicalOr", denominators.equals(kFinest));
  const Formula first = fits.position_of_largest(0);
  return {numerators.gathered(0, first).as_index(), denominators.gathered(0, first).as_index()};
}

ResizedAxis scale_axis(Node& n, int axis, const Formula& scale) {
  const Dim& from = n.input(0).shape[axis];
  const double factor = known(scale).value_or(0);
  if (known(scale) && (factor <= 0 || !std::isfinite(factor)))
    fail("the scale of axis {} is {}, but must be positive and finite", axis, factor);
  // A short binary fraction gives a size that is exact, and a formula.
  constexpr int64_t kUnit = 256;
  if (const int64_t units = Number(factor * kUnit).as<int32_t>();
      units != 0 && static_cast<double>(units) == factor * kUnit) {
    const int64_t common = std::gcd(units, kUnit);
    const Dim to = floor_div(from * (units / common), kUnit / common);
    const Fraction fraction = {{n, DataType::kInt64, units / common}, {n, DataType::kInt64, kUnit / common}};
    return {axis, from, to, fraction, to * kUnit == from * units};
  }
  // Other products are rounded to float32 first, as in ONNX Runtime, so that 0.7 of 10 is 7.
  const Dim to = n.read_sizes((scale * from).where(scale > 0, -1).as_index())[0];
  n.require(to, Relation::kAtLeast, 0, text("the new size of axis {}, whose scale must be positive,", axis));
  return {axis, from, to, to_fraction(n, scale), false};
}

std::vector<ResizedAxis> size_axes(Node& n, const Axes& axes, const Shape& sizes) {
  if (sizes.size() != axes.size()) fail("sizes is {}, but must have an item for each of the axes {}", sizes, axes);
  std::vector<ResizedAxis> resized;
  for (size_t i = 0; i < axes.size(); ++i) {
    const Dim& from = n.input(0).shape[axes[i]];
    n.require(sizes[i], Relation::kAtLeast, 0, text("sizes[{}]", i));
    resized.push_back({axes[i], from, sizes[i], {{n, DataType::kInt64, sizes[i]}, {n, DataType::kInt64, from}}, true});
  }
  return resized;
}

/// Gives all the axes the smallest of their scales, or the largest.
std::vector<ResizedAxis> keep_aspect_ratio(const std::vector<ResizedAxis>& stretched, bool smallest) {
  std::vector<ResizedAxis> kept;
  for (const ResizedAxis& own : stretched) {
    Dim to = own.to;
    Fraction scale = own.scale;
    for (const ResizedAxis& other : stretched) {
      if (other.axis == own.axis) continue;
      const Dim rounded = floor_div(other.to * own.from * 2 + other.from, other.from * 2);
      to = smallest ? min(to, rounded) : max(to, rounded);
      const auto& [numerator, denominator] = other.scale;
      const Formula wins =
          (numerator * scale.denominator).with(smallest ? "lesser" : "greater", scale.numerator * denominator);
      scale = {numerator.where(wins, scale.numerator), denominator.where(wins, scale.denominator)};
    }
    kept.push_back({own.axis, own.from, to, scale, false, to * 2 - 1});
  }
  return kept;
}

std::optional<Value> read_scales(Node& n) {
  if (const auto listed = n.attribute<std::vector<float>>("scales")) {
    return n.constant(
        Tensor::of(DataType::kFloat32, {std::ssize(*listed)}, std::vector<Number>(listed->begin(), listed->end())));
  }
  return given_list(n, n.opset() < 11 ? 1 : 2);
}

}  // namespace

std::vector<ResizedAxis> read_resized_axes(Node& n, bool crops) {
  const int rank = n.input(0).rank();
  const std::optional<Extents> listed = n.attribute<Extents>("axes");
  const Axes axes = listed ? normalize_axes(*listed, rank) : axis_range(0, rank);
  const std::string_view policy = n.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  const std::optional<Value> scales = read_scales(n);
  if (scales.has_value() == given_list(n, 3).has_value()) fail("it needs either scales or sizes, and not both");

  std::vector<ResizedAxis> resized;
  if (scales) {
    const std::vector<Formula> items = float_items(n, *scales, axes.size(), "scales");
    for (size_t i = 0; i < axes.size(); ++i) resized.push_back(scale_axis(n, axes[i], items[i]));
  } else {
    resized = size_axes(n, axes, n.sizes_input(3));
    if (policy != "stretch") resized = keep_aspect_ratio(resized, policy == "not_larger");
  }
  if (crops) {
    const std::vector<Formula> roi = float_items(n, n.input(1), 2 * axes.size(), "roi");
    for (size_t i = 0; i < axes.size(); ++i) resized[i].crop = {roi[i], roi[axes.size() + i]};
  }
  std::erase_if(resized, [](const ResizedAxis& at) {
    return at.is_stretched && at.from == at.to &&
           (!at.crop || (known(at.crop->start) == 0 && known(at.crop->end) == 1));
  });
  return resized;
}

}  // namespace weft::onnx
