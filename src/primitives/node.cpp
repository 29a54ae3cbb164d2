#include "primitives/node.h"

#include <algorithm>
#include <iterator>
#include <memory_resource>
#include <unordered_set>
#include <utility>

namespace weft::prim {
namespace {

bool depends_on_run(const Node& node) {
  if (const auto* measure = node.as<Measure>()) return !constant_extents(measure->dims);
  if (const auto* slice = node.as<Slice>()) return !constant_extents(slice->starts);
  if (const auto* pad = node.as<Pad>()) return !constant_extents(pad->before);
  const auto is_symbolic = [](const Window& window) {
    return !window.padding[0].constant() || !window.padding[1].constant();
  };
  if (const auto* conv = node.as<Conv>()) return is_symbolic(conv->window);
  if (const auto* pool = node.as<Pool>()) return is_symbolic(pool->window);
  return node.is<Input, Random>();
}

}  // namespace

Node::Node(Primitive primitive, Values inputs, Descriptor result, Epilogue epilogue)
    : primitive_(std::move(primitive)),
      inputs_(std::move(inputs)),
      result_(std::move(result)),
      epilogue_(std::move(epilogue)),
      fixed_(!depends_on_run(*this) && constant_extents(shape()) && std::ranges::all_of(inputs_, &Node::is_fixed)) {}

// Frees ancestors in a loop. Left to shared_ptr, a long chain would overflow the stack.
Node::~Node() {
  while (!inputs_.empty()) {
    const Value input = std::move(inputs_.back());
    inputs_.pop_back();
    if (input.use_count() > 1) continue;
    std::ranges::move(input->inputs_, std::back_inserter(inputs_));
    input->inputs_.clear();
  }
}

Value make(Primitive primitive, Values inputs, Descriptor result, Epilogue epilogue) {
  return std::make_shared<const Node>(std::move(primitive), std::move(inputs), std::move(result), std::move(epilogue));
}

Value with_inputs(const Value& node, Values inputs) {
  if (inputs == node->inputs()) return node;
  Value same = make(node->primitive(), std::move(inputs), node->descriptor(), node->epilogue());
  same->origin = node->origin;
  return same;
}

Values in_order(const Values& outputs) {
  struct Visit {
    const Value* node;
    size_t next_input;
  };
  Values order;
  std::pmr::monotonic_buffer_resource memory;
  std::pmr::unordered_set<const Node*> seen(&memory);
  std::vector<Visit> path;
  const auto enter = [&](const Value& node) {
    if (seen.insert(node.get()).second) path.push_back({&node, 0});
  };
  for (const Value& output : outputs) {
    enter(output);
    while (!path.empty()) {
      const Value& node = *path.back().node;
      if (const size_t next = path.back().next_input++; next < node->inputs().size()) {
        enter(node->input(next));
      } else {
        order.push_back(node);
        path.pop_back();
      }
    }
  }
  return order;
}

}  // namespace weft::prim
