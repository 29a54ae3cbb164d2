#include "random/draft.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"

namespace weft::random_graphs {
namespace {

/// By Scale.
constexpr std::array<int64_t, 3> kUsualElements = {48, 600, 36'000};
constexpr std::array<int64_t, 3> kMostElements = {600, 4'000, 80'000};

/// Whether sums and squares of `x` stay far from overflow, and enough of it is finite to be worth computing with.
bool is_tame(Value x) {
  constexpr double kLargest = 1e10;
  if (!is_float(x->type())) return true;
  const auto is_huge = [](const Interval& element) { return element.is_finite() && element.magnitude() > kLargest; };
  return std::ranges::none_of(x->bounds, is_huge) &&
         std::ranges::count_if(x->bounds, &Interval::is_finite) * 4 >= x->value.size() * 3;
}

}  // namespace

Draft::Draft(uint64_t seed)
    : Dice(seed),
      scale_(chance(0.06) ? Scale::kLarge : (chance(0.2) ? Scale::kMedium : Scale::kTiny)),
      has_names_(chance(0.2)),
      usual_float_(chance(0.75) ? DataType::kFloat32 : DataType::kFloat16) {}

int64_t Draft::size(int64_t tiny, int64_t medium, int64_t large) {
  const int64_t most = std::array{tiny, medium, large}[static_cast<size_t>(scale_)];
  return between(scale_ != Scale::kTiny && chance(0.8) ? (most + 1) / 2 : 1, most);
}

Extents Draft::extents(int rank) {
  auto room = static_cast<double>(kUsualElements[static_cast<size_t>(scale_)]);
  Extents sizes;
  for (int left = rank; left > 0; --left) {
    const double share = std::pow(room, 1.0 / left);
    const double factor = scale_ == Scale::kLarge ? real(0.7, 1.3) : real(0.1, left > 1 ? 1.8 : 1);
    sizes.push_back(chance(0.1) ? 1 : std::max<int64_t>(std::llround(share * factor), 1));
    room /= static_cast<double>(sizes.back());
  }
  return pick(sizes, permutation(rank));
}

Extents Draft::narrowed(Extents to) {
  const double share = among({0.0, 0.0, 0.4, 0.4, 1.0});
  for (int64_t& extent : to) extent = chance(share) ? 1 : extent;
  if (chance(0.3)) to.erase(to.begin(), to.begin() + below(std::ssize(to) + 1));
  return to;
}

DataType Draft::type(TypeSet types) {
  if (types.contains(usual_float_) && chance(0.45)) return usual_float_;
  for (;;) {
    const DataType drawn = chance(0.2) ? among(kPackedTypes) : among(kDataTypes);
    if (types.contains(drawn)) return drawn;
  }
}

Fill Draft::uniform(double low, double high) {
  return [=, this] { return real(low, high); };
}

Fill Draft::typical(DataType type) {
  const Fill small = [this] { return between(-4, 6); };  // which gives ties, zeros and exact results
  if (is_float(type)) {
    if (chance(0.04))
      return [this] { return chance(0.04) ? among({kNan, kInfinity, -kInfinity, 0.0, -0.0}) : real(-2, 2); };
    if (chance(0.1)) return [this] { return static_cast<double>(between(-8, 8)) / 2; };
    return chance(0.1) ? uniform(-12, 12) : (chance(0.15) ? uniform(0.1, 3) : uniform(-1.5, 1.5));
  }
  if (flip()) return small;
  return [=, this]() -> Number {
    if (chance(0.1)) return among({-kInfinity, -1.0, 0.0, kInfinity});  // saturates to the type's limits
    if (is_packed(type)) return between(-8, 15);
    return with_type(type, [&]<typename T>(T) -> Number {
      if constexpr (std::is_integral_v<T>) return static_cast<T>(bits());
      return 0;
    });
  };
}

std::string Draft::choice(std::string_view name, std::string_view option) {
  return std::string(among(std::ranges::find(find_operator(name)->options, option, &OptionSpec::name)->choices));
}

Value Draft::leaf(DataType type, const Extents& extents, const Fill& fill, bool is_input, bool may_be_named) {
  if (element_count(extents) > 4 * kMostElements[static_cast<size_t>(scale_)]) throw Unsuitable();
  const Fill draw = fill ? fill : typical(type);
  std::vector<Number> elements(element_count(extents));
  std::ranges::generate(elements, std::cref(draw));
  const Tensor tensor = Tensor::of(type, extents, elements);

  Shape shape = to_shape(extents);
  for (size_t axis = 0; axis < shape.size() && may_be_named; ++axis) {
    if (!chance(0.4)) continue;
    // Two names for each size, so that equal sizes are only sometimes known to be.
    const std::pair binding = {text("{}{}", chance(0.8) ? 'n' : 'm', extents[axis]), extents[axis]};
    if (std::ranges::count(bindings_, binding) == 0) bindings_.push_back(binding);
    shape[axis] = Dim::named(binding.first);
  }
  if (is_input) case_.inputs.push_back(tensor);
  const OperandId id =
      is_input ? builder_.input(text("input{}", case_.inputs.size()), {type, shape}) : builder_.constant(tensor);
  return live_.emplace_back(&operands_.emplace_back(Operand{exactly(tensor), id, shape, true}));
}

Value Draft::input(DataType type, const Extents& extents, const Fill& fill) {
  return leaf(type, extents, fill, true, has_names_);
}

Value Draft::constant(DataType type, const Extents& extents, const Fill& fill) {
  return leaf(type, extents, fill, false, false);
}

Value Draft::weight(DataType type, const Extents& extents, const Fill& fill) {
  return leaf(type, extents, fill, chance(0.25), false);
}

Value Draft::earlier(const std::function<bool(Value)>& suits) {
  Values candidates = live_;
  std::erase_if(candidates, [&](Value x) { return !suits(x); });
  if (candidates.empty()) return nullptr;
  const Value x = chance(0.7) ? candidates.back() : among(candidates);
  return is_tame(x) ? x : nullptr;
}

Value Draft::operand(TypeSet types, RankRange ranks) {
  const auto suits = [&](Value x) {
    return types.contains(x->type()) && ranks.min <= x->rank() && x->rank() <= ranks.max;
  };
  if (const Value x = chance(0.88) ? earlier(suits) : nullptr) return x;
  const int rank = static_cast<int>(between(ranks.min, chance(0.7) ? std::clamp(4, ranks.min, ranks.max) : ranks.max));
  const DataType drawn = type(types);
  const Extents sizes = extents(rank);
  return chance(0.9) ? input(drawn, sizes) : constant(drawn, sizes);
}

Value Draft::operand_for(std::string_view name) {
  const OperandSpec& spec = find_operator(name)->operands.front();
  return operand(spec.types, spec.ranks);
}

Value Draft::partner(DataType type, const Extents& extents) {
  const auto suits = [&](Value x) { return x->type() == type && x->extents() == extents; };
  if (const Value x = chance(0.4) ? earlier([&](Value other) { return suits(other) && flip(); }) : nullptr) return x;
  return flip() ? input(type, extents) : constant(type, extents);
}

Value Draft::call(std::string_view name, const Values& operands, const Options& options) {
  Operands ids;
  for (const Value x : operands) ids.push_back(x ? std::optional(x->id) : std::nullopt);
  try {
    builder_.call(name, ids, options);
  } catch (const Error& error) {
    if (has_names_ && error.code() == ErrorCode::kNotSupported) throw Unsuitable();  // some sizes must be fixed
    throw;
  }
  const Graph& graph = builder_.graph();
  const Operation& operation = graph.operations.back();
  for (const OperandId id : operation.outputs) {
    const int64_t count = element_count(evaluate(graph[id].descriptor.shape, bindings_));
    if (count == 0 || count > kMostElements[static_cast<size_t>(scale_)]) throw Unsuitable();
  }

  std::vector<const Estimate*> inputs(operands.begin(), operands.end());
  inputs.resize(operation.inputs.size());
  std::vector<Estimate> results = estimate(graph, operation, inputs, bindings_);
  read_.insert(read_.end(), operands.begin(), operands.end());
  for (size_t i = 0; i < results.size(); ++i) {
    if (std::ranges::count_if(results[i].bounds, &Interval::is_unknown) * 10 > results[i].value.size())
      throw Unsuitable();
    const OperandId id = operation.outputs[i];
    live_.push_back(&operands_.emplace_back(Operand{std::move(results[i]), id, graph[id].descriptor.shape, false}));
  }
  return live_.end()[-std::ssize(results)];
}

bool Draft::attempt(const std::function<void()>& step) {
  const size_t live = live_.size();
  const size_t read = read_.size();
  ++case_.steps;
  try {
    step();
    return true;
  } catch (const Unsuitable&) {
    ++case_.redrawn_steps;
    live_.resize(live);
    read_.resize(read);
    return false;
  }
}

Case Draft::finish() && {
  // A value inside a pattern that is also an output is one more near miss of its fusion.
  const double share_of_inner_values = among({0.0, 0.0, 0.1, 0.3});
  std::vector<std::pair<std::string, OperandId>> outputs;
  for (const Value x : live_) {
    const bool is_last = !x->is_leaf && std::ranges::count(read_, x) == 0;
    if (!is_last && !chance(share_of_inner_values * (x->is_leaf ? 0.05 : 1))) continue;
    for (int copies = chance(0.02) ? 2 : 1; copies > 0; --copies) {
      outputs.emplace_back(text("output{}", outputs.size()), x->id);
      case_.outputs.push_back(static_cast<const Estimate&>(*x));
    }
  }
  case_.cache_bytes = among({4, 16, 64, 1024}) * int64_t{1024};
  case_.graph = std::move(builder_).build(outputs);
  return std::move(case_);
}

}  // namespace weft::random_graphs
