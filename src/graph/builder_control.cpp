// The builder's control operations.
#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <memory>

#include "core/error.h"
#include "graph/builder.h"

namespace weft {
namespace {

constexpr int64_t kMaxSizesRead = 1024;
/// Exporters write a larger count to mean that there is none.
constexpr int64_t kMaxTurns = std::numeric_limits<int32_t>::max();

template <typename T>
std::vector<T> cut_tail(std::vector<T>& items, size_t kept) {
  const auto first = items.begin() + static_cast<ptrdiff_t>(kept);
  std::vector<T> tail(std::make_move_iterator(first), std::make_move_iterator(items.end()));
  items.erase(first, items.end());
  return tail;
}

void check_alike(std::string_view subject, const Descriptor& a, std::string_view where_a, const Descriptor& b,
                 std::string_view where_b) {
  const std::string difference = text("{} is {} {} and {} {}", subject, a, where_a, b, where_b);
  if (a.type != b.type) fail("{}, but must have one type", difference);
  if (a.rank() != b.rank()) fail(ErrorCode::kNotSupported, "{}; a rank that varies is not supported", difference);
}

}  // namespace

Shape Builder::read_sizes(OperandId integers, std::string label) {
  const Descriptor list = descriptor(integers);
  if (is_float(list.type)) fail("sizes must be integers, but are {}", list);
  const std::optional<int64_t> count = element_count(list.shape).constant();
  if (!count || *count > kMaxSizesRead) {
    fail(ErrorCode::kNotSupported, "sizes in a tensor of {} are not supported; their number must be fixed, up to {}",
         list, kMaxSizesRead);
  }
  for (const Operation& earlier : graph_.operations) {
    if (earlier.control && earlier.control->kind == Control::Kind::kReadSizes && earlier.inputs[0] == integers) {
      return earlier.control->sizes;
    }
  }
  const bool is_signed = kSignedTypes.contains(unpacked(list.type));
  Shape sizes;
  while (std::ssize(sizes) < *count)
    sizes.push_back(is_signed ? Dim::named_signed(late_name()) : Dim::named(late_name()));
  add_control({.kind = Control::Kind::kReadSizes, .sizes = sizes}, {integers}, {}, std::move(label));
  return sizes;
}

Block Builder::block(const std::function<std::vector<OperandId>()>& fill) {
  Block block = collect([&](Block& filled) { filled.results = fill(); });
  drop_unused(graph_, block);
  return block;
}

void Builder::append(Block block) {
  std::ranges::move(block.operations, std::back_inserter(graph_.operations));
  std::ranges::move(block.sizes, std::back_inserter(graph_.signature.late_sizes));
  for (Requirement& requirement : block.requirements) require(std::move(requirement));
}

std::vector<OperandId> Builder::branch(const Dim& condition, Block if_true, Block if_false, std::string label) {
  if (if_true.results.size() != if_false.results.size()) {
    fail("one branch has {} results and the other {}", if_true.results.size(), if_false.results.size());
  }
  Control control{.kind = Control::Kind::kBranch, .selector = condition};
  std::vector<std::pair<Dim, Dim>> choices;  // behind each of its sizes, so that sizes which are equal stay so
  std::vector<Descriptor> results;
  for (size_t i = 0; i < if_true.results.size(); ++i) {
    Descriptor& result = results.emplace_back(descriptor(if_true.results[i]));
    const Descriptor& other = descriptor(if_false.results[i]);
    check_alike(text("result {}", i), result, "in one branch", other, "in the other");
    for (int axis = 0; axis < result.rank(); ++axis) {
      if (result.shape[axis] == other.shape[axis]) continue;
      const std::pair choice(result.shape[axis], other.shape[axis]);
      const size_t position = std::ranges::find(choices, choice) - choices.begin();
      if (position == choices.size()) {
        choices.push_back(choice);
        control.sizes.push_back(Dim::named(late_name()));
      }
      result.shape[axis] = control.sizes[position];
    }
  }
  control.blocks.push_back(std::move(if_true));
  control.blocks.push_back(std::move(if_false));
  return add_control(std::move(control), {}, std::move(results), std::move(label));
}

std::vector<OperandId> Builder::loop(const Dim& limit, const std::vector<OperandId>& initial, const LoopBody& body,
                                     std::string label) {
  Control control{.kind = Control::Kind::kLoop, .selector = max(limit, 0)};
  Block block = settle_loop(initial, body, control.proceed);
  Uses uses;
  uses.add(Shape{control.proceed});
  drop_unused(graph_, block, std::move(uses));

  const auto late_size = [&] { return control.sizes.emplace_back(Dim::named(late_name())); };
  const auto is_inner = [&](const std::string& name) { return std::ranges::count(block.sizes, name) > 0; };
  const bool is_counted = control.proceed.constant().value_or(0) != 0;
  if (is_counted) {
    require({control.selector, Relation::kAtMost, kMaxTurns,
             text("loop {}: nothing ends the loop early, and its count", quote(label))});
  }
  const Dim turns = is_counted ? control.selector : late_size();
  std::vector<Descriptor> results;
  for (size_t i = 0; i < block.results.size(); ++i) {
    Descriptor& result =
        results.emplace_back(descriptor(i < initial.size() ? block.parameters[i + 1] : block.results[i]));
    for (Dim& size : result.shape) {
      if (std::ranges::any_of(size.names(), is_inner)) size = late_size();
    }
    if (i < initial.size()) continue;
    if (is_packed(result.type)) fail(ErrorCode::kNotSupported, "stacking items of {} is not supported", result.type);
    result.shape.insert(result.shape.begin(), turns);
    check_limits(text("result {}", i), result);
  }
  control.blocks.push_back(std::move(block));
  return add_control(std::move(control), {initial.begin(), initial.end()}, std::move(results), std::move(label));
}

/// Starts from the initial shapes. Each size that a turn may change becomes a late one, and the body is made again.
Block Builder::settle_loop(const std::vector<OperandId>& initial, const LoopBody& body, Dim& proceed) {
  std::vector<std::array<bool, kMaxRank>> varies(initial.size());
  while (true) {
    Block block = collect([&](Block& filled) {
      const OperandId number = add({{DataType::kInt64, {}}});
      std::vector<OperandId> carried;
      for (size_t i = 0; i < initial.size(); ++i) {
        Descriptor value = descriptor(initial[i]);
        for (int axis = 0; axis < value.rank(); ++axis) {
          if (varies[i][axis]) value.shape[axis] = Dim::named(late_name());
        }
        carried.push_back(add({std::move(value)}));
      }
      Turn turn = body(number, carried);
      filled.parameters = concatenated({number}, carried);
      filled.results = std::move(turn.results);
      proceed = turn.proceed;
    });
    if (block.results.size() < initial.size()) {
      fail("the body takes {} carried values, but gives {}", initial.size(), block.results.size());
    }
    bool is_settled = true;
    for (size_t i = 0; i < initial.size(); ++i) {
      const Descriptor& before = descriptor(block.parameters[i + 1]);
      const Descriptor& after = descriptor(block.results[i]);
      check_alike(text("carried value {}", i), before, "before a turn", after, "after it");
      for (int axis = 0; axis < before.rank(); ++axis) {
        if (before.shape[axis] != after.shape[axis]) is_settled &= std::exchange(varies[i][axis], true);
      }
    }
    if (is_settled) return block;
  }
}

/// While a block is open, what it holds is at the end of the graph's lists.
Block Builder::collect(const std::function<void(Block&)>& fill) {
  Block block;
  const auto close = [&, operations = graph_.operations.size(), requirements = graph_.late_requirements.size(),
                      sizes = graph_.signature.late_sizes.size()] {
    block.operations = cut_tail(graph_.operations, operations);
    block.requirements = cut_tail(graph_.late_requirements, requirements);
    block.sizes = cut_tail(graph_.signature.late_sizes, sizes);
    for (const Requirement& requirement : block.requirements) conditions_.erase(condition_of(requirement));
    --open_blocks_;
  };
  ++open_blocks_;
  try {
    fill(block);
  } catch (...) {
    close();
    throw;
  }
  close();
  return block;
}

std::vector<OperandId> Builder::add_control(Control control, Operands inputs, std::vector<Descriptor> results,
                                            std::string label) {
  std::vector<OperandId> outputs;
  outputs.reserve(results.size());
  for (Descriptor& result : results) outputs.push_back(add({std::move(result)}));
  Call call{&stand_in(control.kind), std::move(label), {}};
  graph_.operations.push_back(
      {std::move(call), std::move(inputs), outputs, std::make_shared<const Control>(std::move(control))});
  return outputs;
}

std::string Builder::late_name() {
  const std::string name = text("late{}", ++late_names_);
  const auto has_name = [&](const Port& input) {
    return std::ranges::count(input.descriptor.shape, Dim::named(name)) > 0;
  };
  if (std::ranges::any_of(graph_.signature.inputs, has_name)) return late_name();
  return graph_.signature.late_sizes.emplace_back(name);
}

}  // namespace weft
