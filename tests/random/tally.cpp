#include "random/tally.h"

#include <algorithm>
#include <cmath>

#include "random/generate.h"

namespace weft::random_graphs {
namespace {

/// Histograms have this many bins for each power of two.
constexpr double kBins = 4;

double quantile(const std::map<int, double>& histogram, double share) {
  double left = 0;
  for (const auto& [bin, count] : histogram) left += count * share;
  for (const auto& [bin, count] : histogram) {
    left -= count;
    if (left <= 0) return std::exp2(bin / kBins);
  }
  return 0;
}

/// The names of an operator's variants: its first operand's types, and the values of its choices.
std::vector<std::string> variants(const Operator& op) {
  std::vector<std::string> names;
  for (const DataType type : concatenated<std::vector<DataType>>({kDataTypes.begin(), kDataTypes.end()},
                                                                 {kPackedTypes.begin(), kPackedTypes.end()})) {
    if (!op.operands.empty() && op.operands[0].types.contains(type)) names.push_back(text("{} {}", op.name, type));
  }
  for (const OptionSpec& option : op.options) {
    if (option.kind != OptionKind::kChoice) continue;
    for (const std::string_view choice : option.choices) names.push_back(text("{} {}", op.name, choice));
  }
  return names;
}

}  // namespace

void Tally::add(const Case& drawn) {
  ++graphs_;
  operations_ += std::ssize(drawn.graph.operations);
  steps_ += drawn.steps;
  redrawn_steps_ += drawn.redrawn_steps;
  for (const auto& [call, inputs, outputs, control] : drawn.graph.operations) {
    seen_.emplace(call.op->name);
    seen_.insert(text("rank {}", drawn.graph[outputs[0]].descriptor.rank()));
    if (!inputs.empty()) seen_.insert(text("{} {}", call.op->name, drawn.graph[*inputs[0]].descriptor.type));
    for (const OptionValue& option : call.options) {
      if (const auto* choice = std::get_if<std::string>(&option)) seen_.insert(text("{} {}", call.op->name, *choice));
    }
  }
  for (const auto& [value, bounds] : drawn.outputs) {
    const auto size = static_cast<double>(value.size());
    const auto left_out = static_cast<double>(std::ranges::count_if(bounds, &Interval::is_unknown));
    elements_ += size;
    left_out_ += left_out;
    outputs_ += 1;
    left_out_shares_ += left_out / size;
    for (const Interval& bound : bounds) {
      if (!is_float(value.type()) || !bound.is_finite() || bound.is_point()) continue;
      const double relative = (bound.high - bound.low) / std::max(std::abs(bound.high + bound.low), kSubnormal);
      relative_bounds_[value.type()][static_cast<int>(std::ceil(std::log2(relative) * kBins))] += 1 / size;
    }
  }
}

std::string Tally::summary() const {
  std::string lines = text("{} graphs of {} operations; {:.1f}% of the steps were drawn again\n", graphs_, operations_,
                           100 * static_cast<double>(redrawn_steps_) / static_cast<double>(steps_));
  lines += text("left out at discontinuities: {:.3f}% of {:.0f} elements, {:.3f}% of the average output\n",
                100 * left_out_ / elements_, elements_, 100 * left_out_shares_ / outputs_);
  for (const auto& [type, histogram] : relative_bounds_) {
    lines += text("{} bounds that aren't exact, relative to the value: median {:.1e}, 90% under {:.1e}\n", type,
                  quantile(histogram, 0.5), quantile(histogram, 0.9));
  }
  return lines;
}

std::vector<std::string> Tally::shortcomings() const {
  constexpr int64_t kGraphsForEveryOperator = 2'000;
  constexpr int64_t kGraphsForEveryVariant = 20'000;
  constexpr double kMostLeftOut = 0.01;
  if (graphs_ < kGraphsForEveryOperator) return {};

  std::vector<std::string> wanted;
  for (int rank = 0; rank <= kMaxRank; ++rank) wanted.push_back(text("rank {}", rank));
  for (const Operator& op : all_operators()) {
    if (op.extension && !has_recipe(op.name)) continue;
    wanted.emplace_back(op.name);
    if (graphs_ >= kGraphsForEveryVariant) wanted = concatenated(std::move(wanted), variants(op));
  }
  std::erase_if(wanted, [&](const std::string& name) { return seen_.contains(name); });

  std::vector<std::string> found;
  if (!wanted.empty()) found.push_back("never drawn: " + join(wanted));
  if (std::max(left_out_ / elements_, left_out_shares_ / outputs_) >= kMostLeftOut)
    found.emplace_back("1% or more was left out");
  return found;
}

}  // namespace weft::random_graphs
