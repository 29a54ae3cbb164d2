#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/passes.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// The permutation on at least half of the inputs that are costly to transpose, if there is one. Constants are
/// transposed once, and broadcast inputs are small.
const Axes* prevailing_permutation(const Value& node) {
  Values costly = node->inputs();
  std::erase_if(costly, [&](const Value& input) {
    return input->is_fixed() || (node->is<Map>() && input->shape() != node->shape());
  });
  const auto transposed = std::ranges::find_if(costly, &Node::is<Transpose>);
  if (transposed == costly.end()) return nullptr;
  const Axes& permutation = (*transposed)->as<Transpose>()->permutation;
  const auto agreeing = std::ranges::count_if(costly, [&](const Value& input) {
    return input->is<Transpose>() && input->as<Transpose>()->permutation == permutation;
  });
  return 2 * agreeing >= std::ssize(costly) ? &permutation : nullptr;
}

/// The primitive that does to x what `node` does to transpose(x, permutation).
Primitive before_transpose(const Value& node, const Axes& permutation) {
  const Axes back = inverse(permutation);
  if (const auto* concat = node->as<Concat>()) return Concat{permutation[concat->axis]};
  if (const auto* scan = node->as<Scan>()) return Scan{permutation[scan->axis]};
  if (const auto* pad = node->as<Pad>()) return Pad{pick(pad->before, back), pad->value};
  if (const auto* slice = node->as<Slice>()) return Slice{pick(slice->starts, back), pick(slice->steps, back)};
  if (const auto* reduce = node->as<Reduce>()) {
    Axes axes = pick(permutation, reduce->axes);
    std::ranges::sort(axes);
    return Reduce{reduce->reduction, std::move(axes)};
  }
  return node->primitive();
}

/// Neighbouring axes that a reshape turns into other neighbouring axes, independently of the rest.
struct Group {
  Axes from;
  Axes to;
};

std::vector<Group> reshape_groups(const Shape& from, const Shape& to) {
  std::vector<Group> groups;
  int from_start = 0;
  int to_start = 0;
  const auto close = [&](int from_end, int to_end) {
    groups.push_back({axis_range(std::exchange(from_start, from_end), from_end),
                      axis_range(std::exchange(to_start, to_end), to_end)});
  };
  // A group ends wherever the two shapes have covered the same number of elements.
  for (int i = 1; i < std::ssize(from); ++i) {
    if (from[i] == 1) continue;
    for (int j = to_start + 1; j < std::ssize(to); ++j) {
      if (to[j] == 1 || element_count(std::span(from).first(i)) != element_count(std::span(to).first(j))) continue;
      close(i, j);
      break;
    }
  }
  close(static_cast<int>(from.size()), static_cast<int>(to.size()));
  return groups;
}

/// Reshapes in the source's own order as far as possible, and moves whole groups afterwards.
Value sink_through_reshape(const Value& node) {
  const Value& input = node->input();
  const auto* transposed = input->as<Transpose>();
  if (transposed == nullptr || input->is_fixed() || element_count(input->shape()) == 0) return nullptr;
  std::vector<Group> groups = reshape_groups(input->shape(), node->shape());
  const auto innermost_source_axis = [&](const Group& group) {
    int innermost = -1;
    for (const int axis : group.from) {
      if (input->shape()[axis] != 1) innermost = std::max(innermost, transposed->permutation[axis]);
    }
    return innermost;
  };
  if (std::ranges::is_sorted(groups, {}, innermost_source_axis)) return nullptr;
  std::ranges::stable_sort(groups, {}, innermost_source_axis);
  Group all;
  for (const Group& group : groups) all = {concatenated(all.from, group.from), concatenated(all.to, group.to)};
  return transpose(reshape(transpose(input, all.from), pick(node->shape(), all.to)), inverse(all.to));
}

/// Whether an Interpolate of a Transpose has rows that fill vectors, and would be left with single elements without it.
bool needs_its_rows(const Value& node) {
  constexpr int64_t kShortestRow = 8;
  const int axis = node->as<Interpolate>()->axis;
  return node->input()->as<Transpose>()->permutation[axis] == node->rank() - 1 &&
         provably_at_most(kShortestRow, element_count(std::span(node->shape()).subspan(axis + 1)));
}

}  // namespace

Value sink_transposes(const Value& node, const Readers& /*readers*/) {
  if (node->is<Transpose>() && node->input()->is<Transpose>()) {
    return transpose(node->input(), node->as<Transpose>()->permutation);
  }
  if (node->is<Reshape>()) {
    return node->input()->is<Reshape>() ? reshape(node->input(), node->shape()) : sink_through_reshape(node);
  }
  if (node->is<Interpolate>() && node->input()->is<Transpose>() && !needs_its_rows(node)) {
    const Axes& permutation = node->input()->as<Transpose>()->permutation;
    const auto [axis, takes_largest] = *node->as<Interpolate>();
    return transpose(
        interpolate(node->input()->input(), permutation[axis], node->input(1), node->input(2), takes_largest),
        permutation);
  }
  if (node->is<Gather>() && node->input()->is<Transpose>() && node->input(1)->rank() == 1) {
    const Axes& permutation = node->input()->as<Transpose>()->permutation;
    const auto& [axis, error_place] = *node->as<Gather>();
    return transpose(gather(node->input()->input(), node->input(1), permutation[axis], error_place), permutation);
  }
  if (!node->is<Map, Concat, Pad, Slice, Reduce, Scan, Expand>()) return nullptr;
  const Axes* permutation = prevailing_permutation(node);
  if (permutation == nullptr) return nullptr;

  const Axes back = inverse(*permutation);
  Values inputs = node->inputs();
  for (Value& input : inputs) {
    // A scalar needs no transposing, and later passes know it best without.
    if (element_count(input->shape()) != 1 || input->is<Transpose>()) input = transpose(input, back);
  }
  const Descriptor result = {node->type(), pick(node->shape(), back)};
  return transpose(make(before_transpose(node, *permutation), std::move(inputs), result), *permutation);
}

}  // namespace weft
