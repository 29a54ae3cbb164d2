#include "backends/cpu/planner.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/cpu/steps/steps.h"
#include "core/system.h"

namespace weft::cpu {

using Home = Plan::Buffer::Home;

Plan Planner::plan(const Schedule& schedule, const Bindings& bindings, const Machine& machine) {
  Planner planner(schedule, bindings, machine);
  for (; planner.now_ < std::ssize(schedule.entries); ++planner.now_) planner.plan_node();
  planner.plan_outputs();
  planner.place_buffers();
  return std::move(planner.plan_);
}

Planner::Planner(const Schedule& schedule, const Bindings& bindings, const Machine& machine)
    : schedule_(schedule), bindings_(bindings), machine_(machine), views_(schedule.entries.size()) {
  plan_.buffers.reserve(views_.size());
  blocks_.reserve(views_.size());
  shapes_.reserve(schedule.shapes.size());
  for (const Shape& shape : schedule.shapes) shapes_.push_back(evaluate(shape, bindings));
}

void Planner::plan_node() {
  constexpr size_t kAhead = 8;
  if (now_ + kAhead < schedule_.entries.size())
    prefetch(schedule_.entries[now_ + kAhead].node.get(), sizeof(prim::Node));
  extents_ = shapes_[schedule_.entries[now_].shape];
  if (byte_size(node().type(), extents_) == 0) {
    result();
  } else if (const auto* input = node().as<prim::Input>()) {
    views_[now_] = add_buffer({Home::kInput, static_cast<int64_t>(input->index)}, node().type(), extents_);
  } else if (const auto* weights = node().as<prim::Constant>();
             weights != nullptr && (!weights->tensor.is_in_file() || is_only_packed())) {
    views_[now_] = constant(weights->tensor);
  } else if (node().is_view()) {
    views_[now_] = plan_view();
  } else {
    add_steps(*this);
  }
}

View Planner::plan_view() {
  if (node().is<prim::Reshape>()) return reshaped_input(0, extents_);
  if (node().is<prim::Expand>()) return input(0).broadcast(extents_);
  if (const auto* transpose = node().as<prim::Transpose>()) return input(0).transposed(transpose->permutation);
  const prim::Slice& slice = *node().as<prim::Slice>();
  View view = input(0);
  for (int axis = 0; axis < view.rank(); ++axis) {
    view = view.sliced(axis, size_of(slice.starts[axis]), extents_[axis], slice.steps[axis]);
  }
  return view;
}

void Planner::copy_entry(int entry, const View& to) {
  if (to.size() == 0) return;
  add_copy(*this, views_[entry], to);
  plan_.sources.back() = {entry, entry, true};
}

void Planner::plan_outputs() {
  close_chain();
  for (int64_t i = 0; i < std::ssize(schedule_.outputs); ++i) {
    const View& view = views_[schedule_.outputs[i]];
    Plan::Buffer& buffer = plan_.buffers[view.address.buffer];
    ArenaBlock& block = blocks_[view.address.buffer];
    block.last_use = now_;
    // An output that is all of a buffer is computed where the caller wants it.
    if (buffer.home == Home::kArena && view.is_dense() && byte_size(view.type, view.extents) == block.bytes) {
      buffer = {Home::kOutput, i};
      block.bytes = 0;
    } else {
      copy_entry(schedule_.outputs[i], add_buffer({Home::kOutput, i}, view.type, view.extents));
    }
  }
}

void Planner::place_buffers() {
  plan_.arena_bytes = place_blocks(blocks_);
  for (size_t i = 0; i < blocks_.size(); ++i) {
    if (plan_.buffers[i].home == Home::kArena) plan_.buffers[i].position = blocks_[i].offset;
  }
}

const View& Planner::input(size_t index) {
  const View& view = views_[schedule_.entries[now_].inputs[index]];
  blocks_[view.address.buffer].last_use = now_;
  return view;
}

const View& Planner::dense_input(size_t index) {
  if (const View& view = input(index); !view.is_dense()) {
    View dense = temporary(view.type, view.extents);
    copy_entry(schedule_.entries[now_].inputs[index], dense);
    views_[schedule_.entries[now_].inputs[index]] = std::move(dense);
  }
  return input(index);
}

const View& Planner::input_with_dense_rows(size_t index) {
  return input(index).has_dense_rows() ? input(index) : dense_input(index);
}

View Planner::reshaped_input(size_t index, const Extents& extents) {
  if (auto view = input(index).reshaped(extents)) return *std::move(view);
  const View& dense = dense_input(index);
  return {dense.address, dense.type, extents, dense_strides(extents)};
}

bool Planner::can_overwrite(size_t input) const {
  const Schedule::Inputs& inputs = schedule_.entries[now_].inputs;
  const View& view = views_[inputs[input]];
  const auto shares_buffer = [&](int other) { return views_[other].address.buffer == view.address.buffer; };
  // In a chain, lines that one layer is done with may be yet to be read by another.
  const bool in_chain = layer_ && !chain_.empty();
  return !in_chain && schedule_.entries[schedule_.entries[inputs[input]].storage].last_use == now_ &&
         plan_.buffers[view.address.buffer].home == Home::kArena && view.type == node().type() && view.is_dense() &&
         blocks_[view.address.buffer].bytes == byte_size(view.type, extents_) &&
         view.size() == element_count(extents_) && std::ranges::count_if(inputs, shares_buffer) == 1;
}

const View& Planner::result(std::optional<size_t> reusable) {
  if (has_view(now_)) {  // a Concat whose parts are already in it
    blocks_[views_[now_].address.buffer].last_use = now_;
    return views_[now_];
  }
  if (reusable && can_overwrite(*reusable)) {
    return views_[now_] = {input(*reusable).address, node().type(), extents_, dense_strides(extents_)};
  }
  return views_[now_] = temporary(node().type(), extents_);
}

// Packing takes any alignment, so it can read a file in place.
bool Planner::is_only_packed() const {
  const Schedule::Entry* reader = schedule_.sole_reader(schedule_.entries[now_]);
  while (reader != nullptr && reader->node->is<prim::Reshape, prim::Transpose>())
    reader = schedule_.sole_reader(*reader);
  const auto* native = reader != nullptr ? reader->node->as<prim::Native>() : nullptr;
  return native != nullptr && (*native)->kind == Pack::kKind;
}

const prim::Constant* Planner::constant_behind(size_t index) const {
  return schedule_.entries[schedule_.entries[schedule_.entries[now_].inputs[index]].storage].node->as<prim::Constant>();
}

std::optional<View> Planner::reorder_result(bool moves_last_axis) {
  const Schedule::Entry* reader = schedule_.sole_reader(schedule_.entries[now_]);
  const auto* transpose = reader != nullptr ? reader->node->as<prim::Transpose>() : nullptr;
  if (transpose == nullptr || (transpose->permutation.back() != node().rank() - 1) != moves_last_axis)
    return std::nullopt;
  views_[now_].strides = pick(dense_strides(pick(extents_, transpose->permutation)), inverse(transpose->permutation));
  return views_[now_];
}

std::optional<View> Planner::result_in_concat() {
  const Schedule::Entry* reader = schedule_.sole_reader(schedule_.entries[now_]);
  const auto* concat = reader != nullptr ? reader->node->as<prim::Concat>() : nullptr;
  if (concat == nullptr || concat->axis != node().rank() - 1) return std::nullopt;
  View& whole = views_[schedule_.entries[now_].last_reader];
  if (!has_view(schedule_.entries[now_].last_reader)) whole = temporary(node().type(), shapes_[reader->shape]);
  blocks_[whole.address.buffer].last_use = now_;
  int64_t start = 0;
  for (const int* part = reader->inputs.begin(); *part != now_; ++part)
    start += shapes_[schedule_.entries[*part].shape].back();
  return views_[now_] = whole.sliced(concat->axis, start, extents_.back());
}

View Planner::temporary(DataType type, const Extents& extents) {
  const int64_t bytes = byte_size(type, extents);
  View view = add_buffer({Home::kArena}, type, extents);
  blocks_.back().bytes = bytes;
  return view;
}

View Planner::constant(const Tensor& tensor) {
  plan_.constants.push_back(tensor.memory());
  return add_buffer({Home::kConstant, std::ssize(plan_.constants) - 1}, tensor.type(), tensor.extents());
}

View Planner::add_buffer(Plan::Buffer buffer, DataType type, const Extents& extents) {
  plan_.buffers.push_back(buffer);
  blocks_.push_back({.first_use = now_, .last_use = now_});
  return {{static_cast<int>(blocks_.size()) - 1}, type, extents, dense_strides(extents)};
}

void Planner::begin_layer(const View& image, const Slide& down, int64_t weight_bytes) {
  const int source = schedule_.entries[now_].inputs[0];
  const bool joins = !chain_.empty() && source == chain_end_ && schedule_.entries[source].readers == 1 &&
                     image.address.buffer == chain_.back().output.buffer &&
                     blocks_[image.address.buffer].first_use == source &&
                     Chain::gains_from(chain_, down, weight_bytes, machine_);
  if (!joins) close_chain();
  layer_ = Layer{.input = image.address,
                 .down = down,
                 .images = extents_[0],
                 .line_pixels = extents_[2],
                 .line_bytes = byte_size(node().type(), std::span(extents_).last(2)),
                 .weight_bytes = weight_bytes};
}

void Planner::add_layer(Step step, decltype(Layer::run) run_lines, int64_t scratch_bytes) {
  layer_->run = std::move(run_lines);
  layer_->output = views_[now_].address;
  layer_->scratch_bytes = scratch_bytes;

  if (chain_.empty()) chain_start_ = now_;
  std::vector<Layer> chain = std::exchange(chain_, {});
  chain.push_back(*std::exchange(layer_, std::nullopt));
  add_step(std::move(step), scratch_bytes);
  chain_ = std::move(chain);
  chain_end_ = now_;
}

void Planner::close_chain() {
  std::vector<Layer> layers = std::exchange(chain_, {});
  if (layers.size() < 2) return;
  // The layers run at once, so all that any of them touches is in use from the first to the last.
  for (ArenaBlock& block : blocks_) {
    if (block.last_use < chain_start_ || block.first_use > chain_end_) continue;
    block.first_use = std::min(block.first_use, chain_start_);
    block.last_use = std::max(block.last_use, chain_end_);
  }
  for (size_t i = 1; i < layers.size(); ++i) blocks_[layers[i].input.buffer].bytes = 0;
  plan_.steps.erase(plan_.steps.end() - std::ssize(layers), plan_.steps.end());
  plan_.sources.resize(plan_.steps.size());
  Chain chain(std::move(layers), machine_);
  const int64_t scratch_bytes = chain.scratch_bytes();
  add_step(std::move(chain), scratch_bytes);
  // In a profile the chain is one step, along with any padding that its first layer does beforehand.
  const Plan::Source whole = {chain_start_, chain_end_};
  plan_.sources.back() = whole;
  for (auto source = plan_.sources.rbegin() + 1; source != plan_.sources.rend() && source->last == chain_start_;
       ++source)
    *source = whole;
}

void Planner::add_step(Step step, int64_t scratch_bytes) {
  close_chain();
  plan_.steps.push_back(std::move(step));
  plan_.sources.push_back({now_, now_});
  plan_.scratch_bytes = std::max(plan_.scratch_bytes, round_up(scratch_bytes, kAlignment));
}

}  // namespace weft::cpu
