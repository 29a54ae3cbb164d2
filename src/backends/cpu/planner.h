#pragma once

#include <optional>
#include <vector>

#include "backends/cpu/chain.h"
#include "backends/cpu/operation.h"
#include "backends/cpu/plan.h"
#include "backends/cpu/schedule.h"
#include "compiler/memory.h"

namespace weft::cpu {

/// Turns a schedule into a plan, one node at a time. Views cost no step: they stay strides until a reader needs more.
///
/// The public methods are for the functions in steps/, and are about the node in hand. Its result is never empty.
class Planner {
 public:
  static Plan plan(const Schedule& schedule, const Bindings& bindings, const Machine& machine);

  [[nodiscard]] const Machine& machine() const { return machine_; }
  [[nodiscard]] const Kernels& kernels() const { return *machine_.kernels; }
  [[nodiscard]] const prim::Node& node() const { return *schedule_.entries[now_].node; }
  [[nodiscard]] const Extents& extents() const { return extents_; }
  [[nodiscard]] const Bindings& bindings() const { return bindings_; }
  [[nodiscard]] int64_t size_of(const Dim& dim) const { return dim.evaluate(bindings_); }

  /// An input as it lies.
  const View& input(size_t index);
  /// These copy it if they have to. Later readers get the copy too.
  const View& dense_input(size_t index);
  const View& input_with_dense_rows(size_t index);
  View reshaped_input(size_t index, const Extents& extents);

  /// The constant that an input is a view of, or null.
  [[nodiscard]] const prim::Constant* constant_behind(size_t index) const;

  /// Dense memory for the result. It takes over that of the `reusable` input if nothing else needs it.
  const View& result(std::optional<size_t> reusable = std::nullopt);
  [[nodiscard]] bool can_overwrite(size_t input) const;
  /// If only a Concat along the last axis reads the result, its place in there. The rows then have gaps between them.
  std::optional<View> result_in_concat();
  /// If only such a transposition reads the result, lays that out so that it comes out dense. Call it after `result`.
  std::optional<View> reorder_result(bool moves_last_axis);

  /// Memory until the node is done.
  View temporary(DataType type, const Extents& extents);
  View constant(const Tensor& tensor);

  /// `scratch_bytes` is how much memory each of its threads needs.
  void add_step(Step step, int64_t scratch_bytes = 0);

  /// A node that can be a Layer calls this once it has its inputs, and before it asks for its result.
  void begin_layer(const View& image, const Slide& down, int64_t weight_bytes);
  /// It then gives both its forms. `step` runs if the layer ends up in no Chain.
  void add_layer(Step step, decltype(Layer::run) run_lines, int64_t scratch_bytes);

 private:
  Planner(const Schedule& schedule, const Bindings& bindings, const Machine& machine);

  [[nodiscard]] bool is_only_packed() const;
  /// For an entry that is no scalar.
  [[nodiscard]] bool has_view(int entry) const { return views_[entry].rank() > 0; }
  void plan_node();
  View plan_view();
  void copy_entry(int entry, const View& to);
  void close_chain();
  void plan_outputs();
  void place_buffers();
  View add_buffer(Plan::Buffer buffer, DataType type, const Extents& extents);

  const Schedule& schedule_;
  const Bindings& bindings_;
  Machine machine_;
  Plan plan_;
  std::vector<ArenaBlock> blocks_;  // for each buffer
  std::vector<View> views_;         // for each entry
  std::vector<Extents> shapes_;     // for each of the schedule's
  int now_ = 0;
  Extents extents_;
  std::vector<Layer> chain_;    // the last steps, which further layers may join
  std::optional<Layer> layer_;  // between begin_layer and add_layer
  int chain_start_ = 0;
  int chain_end_ = 0;
};

}  // namespace weft::cpu
