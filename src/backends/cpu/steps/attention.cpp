// Attention a band of queries at a time, so that the scores never leave the cache. Heads are read where they lie.
#include <array>
#include <span>
#include <utility>

#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/slices.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

constexpr int64_t kBand = 24;
constexpr int64_t kSliceRows = 128;

/// A matrix for each head.
struct Matrices {
  Matrices(const View& view, std::span<const int64_t> heads)
      : address(view.address),
        offsets(view.batch_offsets(heads)),
        stride(view.extents[heads.size()] == 1 ? 0 : view.strides[heads.size()]) {}

  [[nodiscard]] float* row(const Frame& frame, int64_t head, int64_t index = 0) const {
    return frame.at<float>(address) + offsets[head] + index * stride;
  }

  Address address;
  Extents offsets;
  int64_t stride;
};

/// The keys or the values, as the right side of a product. A thread packs one head's at a time into its own `memory`.
class RightSide {
 public:
  RightSide(const Planner& planner, const View& view, std::span<const int64_t> heads, int64_t query_count)
      : kernels_(&planner.kernels()),
        matrices_(view, heads),
        packer_(*kernels_, trailing_axes(view, static_cast<int>(heads.size()))),
        depth_(packer_.panels().depth()),
        columns_(view.extents.back()),
        narrowed_(query_count >= 4 * kBand && depth_ <= kMaxNarrowDepth &&
                  gains_from_narrowing(planner.machine(), 1, depth_, view.extents.back())),
        panels_(*kernels_, packed_rows(whole_depth(depth_, narrowed_)), view.extents.back()) {}

  [[nodiscard]] int64_t size() const { return packer_.panels().size(); }
  [[nodiscard]] int64_t columns() const { return columns_; }
  [[nodiscard]] int64_t memory_floats() const {
    const int64_t left_floats = narrowed_left_bytes(kBand, depth_) / byte_size(DataType::kFloat32);
    return narrowed_ ? round_up(panels_.size(), kLineFloats) + std::max(size(), left_floats) : size();
  }

  void pack(const Frame& frame, int64_t head, float* memory) const {
    if (!narrowed_) return packer_.pack(matrices_.row(frame, head), memory);
    packer_.pack(matrices_.row(frame, head), spare(memory));
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      kernels_->narrow_panel(spare(memory) + packer_.panels().offset(panel), depth_, panels_.padded_columns(panel),
                             memory + panels_.offset(panel));
    }
  }

  void multiply(const float* a, int64_t a_stride, int64_t rows, float* memory, float* c, int64_t c_stride) const {
    std::array<const float*, kBand> table;
    for (int64_t row = 0; row < rows; ++row) table[row] = a + row * a_stride;
    PanelProduct job = {.a = table.data(), .rows = rows, .depth = depth_, .c_stride = c_stride};
    if (narrowed_) narrow_left_side(*kernels_, job, reinterpret_cast<std::byte*>(spare(memory)));
    // A slice of a panel stays in the first-level cache for all of the band's tiles.
    const int64_t depth = job.depth;
    const int64_t slice = narrowed_ ? depth : kSliceRows;
    for (int64_t panel = 0; panel < panels_.count(); ++panel) {
      job.columns = panels_.columns(panel);
      job.c = c + panels_.first_column(panel);
      for (job.a_offset = 0; job.a_offset == 0 || job.a_offset < depth; job.a_offset += slice) {
        job.b = memory + panels_.offset(panel, job.a_offset);
        job.depth = std::min(slice, depth - job.a_offset);
        job.accumulates = job.a_offset > 0;
        job.upcoming_size = job.depth * panels_.padded_columns(panel);
        job.upcoming = job.b + job.upcoming_size;
        kernels_->multiply(job);
      }
    }
  }

 private:
  /// For the panels before they are narrowed, and then for the left side.
  float* spare(float* memory) const { return memory + round_up(panels_.size(), kLineFloats); }

  const Kernels* kernels_;
  Matrices matrices_;
  Packer packer_;
  int64_t depth_, columns_;
  bool narrowed_;
  Panels panels_;
};

struct AttentionStep {
  const Kernels* kernels;
  Matrices queries, result;
  RightSide keys, values;
  std::optional<Matrices> mask;
  int64_t query_count, key_count;
  float scale;
  int64_t pieces;  // of each head's queries

  [[nodiscard]] int64_t scratch_floats() const {
    return kBand * spread(key_count) + keys.memory_floats() + values.memory_floats();
  }

  void operator()(const Frame& frame) const {
    const int64_t cost = (query_count / pieces + kBand) * (keys.size() + values.size()) / 8;
    frame.parallel_ranges(std::ssize(result.offsets) * pieces, cost,
                          [&](int64_t first, int64_t end, std::byte* scratch) {
                            attend(frame, first, end, reinterpret_cast<float*>(scratch));
                          });
  }

  void attend(const Frame& frame, int64_t first, int64_t end, float* scores) const {
    const int64_t stride = spread(key_count);
    float* packed_keys = scores + kBand * stride;
    float* packed_values = packed_keys + keys.memory_floats();
    for (int64_t item = first; item < end; ++item) {
      const int64_t head = item / pieces;
      const int64_t piece = item % pieces;
      if (item == first || piece == 0) {
        keys.pack(frame, head, packed_keys);
        values.pack(frame, head, packed_values);
      }
      const int64_t end_row = query_count * (piece + 1) / pieces;
      for (int64_t row = query_count * piece / pieces; row < end_row; row += kBand) {
        const int64_t rows = std::min(kBand, end_row - row);
        keys.multiply(queries.row(frame, head, row), queries.stride, rows, packed_keys, scores, stride);
        std::array<float, kBand> factors;
        kernels->softmax({.input = scores,
                          .output = scores,
                          .rows = rows,
                          .stride = stride,
                          .length = key_count,
                          .scale = scale,
                          .mask = mask ? mask->row(frame, head, row) : nullptr,
                          .mask_stride = mask ? mask->stride : 0,
                          .factors = factors.data()});
        values.multiply(scores, stride, rows, packed_values, result.row(frame, head, row), result.stride);
        kernels->scale_rows(result.row(frame, head, row), rows, result.stride, values.columns(), factors.data());
      }
    }
  }
};

/// The mask, with an element for each key.
View full_width_mask(Planner& planner, int64_t key_count) {
  const View& mask = planner.input_with_dense_rows(3);
  if (mask.extents.back() == key_count) return mask;
  Extents extents = mask.extents;
  extents.back() = key_count;
  View wide = planner.temporary(mask.type, extents);
  add_copy(planner, mask.broadcast(extents), wide);
  return wide;
}

}  // namespace

void plan(Planner& planner, const prim::Attention& attention) {
  const int head_rank = planner.node().rank() - 2;
  const std::span<const int64_t> heads = std::span(planner.extents()).first(head_rank);
  const View& queries = planner.input_with_dense_rows(0);
  const View& keys = planner.input(1);
  const View& values = planner.input(2);
  const View& result = planner.result();
  planner.reorder_result(false);
  const int64_t query_count = queries.extents[head_rank];
  const int64_t key_count = keys.extents.back();
  if (key_count == 0) return add_fill(planner, 0, result);

  std::optional<Matrices> mask;
  if (planner.node().inputs().size() > 3) mask.emplace(full_width_mask(planner, key_count), heads);
  const int64_t threads = planner.machine().threads;
  const int64_t pieces = element_count(heads) % threads == 0 ? 1 : std::min(threads, ceil_div(query_count, kBand));
  AttentionStep step = {&planner.kernels(),
                        {queries, heads},
                        {result, heads},
                        {planner, keys, heads, query_count},
                        {planner, values, heads, query_count},
                        std::move(mask),
                        query_count,
                        key_count,
                        static_cast<float>(attention.scale),
                        pieces};
  const int64_t scratch_bytes = byte_size(DataType::kFloat32, Extents{step.scratch_floats()});
  planner.add_step(std::move(step), scratch_bytes);
}

}  // namespace weft::cpu
