// Attention for a panel of queries at a time, which meets the keys in blocks. The scores are kept as [key][query], stay
// in the first-level cache, and go through an online softmax. Heads are read where they lie.
#include <array>
#include <cstdlib>
#include <optional>
#include <span>
#include <utility>

#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/slices.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

constexpr int64_t kBlockKeys = 128;

/// A matrix for each head.
struct Matrices {
  Matrices(const View& all, std::span<const int64_t> heads)
      : one(trailing_axes(all, static_cast<int>(heads.size()))), offsets(all.batch_offsets(heads)) {}

  [[nodiscard]] int64_t stride(int axis) const { return one.extents[axis] == 1 ? 0 : one.strides[axis]; }
  [[nodiscard]] float* at(const Frame& frame, int64_t head, int64_t row = 0, int64_t column = 0) const {
    return frame.at<float>(one.address) + offsets[head] + row * stride(0) + column * stride(1);
  }

  View one;
  Extents offsets;
};

View with_last_axes_swapped(const View& view) {
  Axes order = axis_range(0, view.rank());
  std::swap(order.end()[-1], order.end()[-2]);
  return view.transposed(order);
}

/// The mask as [..., key, query], with the queries next to each other unless they all have the same.
View mask_by_keys(Planner& planner) {
  const View mask = with_last_axes_swapped(planner.input(3));
  if (mask.has_dense_rows() || mask.strides.back() == 0) return mask;
  View dense = planner.temporary(mask.type, mask.extents);
  add_copy(planner, mask, dense);
  return dense;
}

/// A few queries, as in a decoder's step, would leave most of a panel empty, and not pay for packing a head.
bool add_lone_queries(Planner& planner, const View& result, std::span<const int64_t> heads, float scale) {
  const View keys = with_last_axes_swapped(planner.input(1));
  const int64_t query_count = result.extents.end()[-2];
  const int64_t key_count = keys.extents.end()[-2];
  if (query_count > planner.kernels().lanes / 2 || !keys.has_dense_rows() || !planner.input(2).has_dense_rows())
    return false;
  std::optional<Matrices> mask;
  if (planner.node().inputs().size() > 3) {
    if (planner.input(3).extents.back() != key_count || !planner.input(3).has_dense_rows()) return false;
    mask.emplace(planner.input(3), heads);
  }
  const auto step = [=, kernel = planner.kernels().attend, queries = Matrices(planner.input_with_dense_rows(0), heads),
                     keys = Matrices(keys, heads), values = Matrices(planner.input(2), heads),
                     result = Matrices(result, heads)](const Frame& frame) {
    const int64_t depth = keys.one.extents[1];
    const int64_t columns = values.one.extents[1];
    frame.parallel_ranges(
        std::ssize(result.offsets) * query_count, key_count * (depth + columns),
        [&](int64_t first, int64_t end, std::byte* scratch) {
          for (; first < end; ++first) {
            const auto [head, query] = std::div(first, query_count);
            kernel({queries.at(frame, head, query), keys.at(frame, head), values.at(frame, head), key_count, depth,
                    keys.stride(0), columns, values.stride(0), scale, mask ? mask->at(frame, head, query) : nullptr,
                    reinterpret_cast<float*>(scratch), result.at(frame, head, query)});
          }
        });
  };
  planner.add_step(step, byte_size(DataType::kFloat32, Extents{key_count}));
  return true;
}

class AttentionStep {
 public:
  AttentionStep(Planner& planner, const View& result, std::span<const int64_t> heads, float scale)
      : kernels_(&planner.kernels()),
        queries_(with_last_axes_swapped(planner.input(0)), heads),
        keys_(with_last_axes_swapped(planner.input(1)), heads),
        values_(planner.input(2), heads),
        result_(result, heads),
        scale_(scale),
        depth_(keys_.one.extents[1]),
        key_count_(keys_.one.extents[0]),
        columns_(values_.one.extents[1]),
        narrowed_(queries_.one.extents[1] >= kFewestNarrowed && depth_ <= kMaxNarrowDepth &&
                  planner.machine().narrows && std::min({depth_, columns_, key_count_}) >= kLeastNarrowed),
        query_packer_(*kernels_, queries_.one),
        value_packer_(*kernels_, values_.one),
        key_copy_(*kernels_, keys_.one, {{}, DataType::kFloat32, keys_.one.extents, {depth_, 1}}),
        blocks_(slice_evenly(key_count_, kBlockKeys, narrowed_)),
        value_panels_(*kernels_, packed_rows(blocks_), columns_) {
    if (planner.node().inputs().size() > 3) mask_.emplace(mask_by_keys(planner), heads);
  }

  [[nodiscard]] int64_t scratch_bytes() const { return carve(nullptr).bytes; }

  void operator()(const Frame& frame) const {
    const Panels& panels = query_packer_.panels();
    const int64_t cost = key_count_ * (depth_ + columns_) * panels.padded_columns(0) / 8;
    frame.parallel_ranges(std::ssize(result_.offsets) * panels.count(), cost,
                          [&](int64_t first, int64_t end, std::byte* scratch) {
                            const Memory memory = carve(scratch);
                            for (int64_t item = first; item < end; ++item) {
                              if (item == first || item % panels.count() == 0)
                                pack_head(frame, item / panels.count(), memory);
                              attend(frame, item / panels.count(), item % panels.count(), memory);
                            }
                          });
  }

 private:
  static constexpr int64_t kFewestNarrowed = 64;  // queries, to pay for narrowing the keys and values
  static constexpr int64_t kLeastNarrowed = 32;   // of each other side

  /// One thread's.
  struct Memory {
    float *keys, *key_steps, *values, *queries, *scores, *sums;
    float* wide;  // for anything that is about to be narrowed
    int64_t bytes;
  };

  [[nodiscard]] int64_t key_stride() const { return narrowed_ ? pairs_stride(depth_) : depth_; }

  [[nodiscard]] Memory carve(std::byte* scratch) const {
    Carver carver(scratch);
    const int64_t width = query_packer_.panels().padded_columns(0);
    return {carver.take(key_count_ * key_stride()),
            carver.take(key_count_),
            carver.take(value_panels_.size()),
            carver.take((depth_ + 1) * width),
            carver.take(kBlockKeys * width),
            carver.take(width * columns_),
            carver.take(narrowed_ ? std::max({key_count_ * depth_, value_packer_.panels().size(), depth_ * width}) : 0),
            carver.bytes()};
  }

  void pack_head(const Frame& frame, int64_t head, const Memory& memory) const {
    key_copy_.run(keys_.at(frame, head), narrowed_ ? memory.wide : memory.keys);
    for (int64_t key = 0; narrowed_ && key < key_count_; key += kBlockKeys) {
      const int64_t count = std::min(kBlockKeys, key_count_ - key);
      kernels_->narrow_rows({rows_of(memory.wide + key * depth_, depth_, count).data(), 0, count, 1, depth_,
                             memory.keys + key * key_stride(), key_stride(), memory.key_steps + key});
    }
    value_packer_.pack(values_.at(frame, head), narrowed_ ? memory.wide : memory.values);
    for (int64_t panel = 0; narrowed_ && panel < value_panels_.count(); ++panel) {
      narrow_slices(*kernels_, blocks_, value_panels_.padded_columns(panel),
                    memory.wide + value_packer_.panels().offset(panel), memory.values + value_panels_.offset(panel));
    }
  }

  void attend(const Frame& frame, int64_t head, int64_t panel, const Memory& memory) const {
    const int64_t first_query = query_packer_.panels().first_column(panel);
    const int64_t queries = query_packer_.panels().columns(panel);
    const int64_t width = query_packer_.panels().padded_columns(panel);
    query_packer_.pack_panel(queries_.at(frame, head), narrowed_ ? memory.wide : memory.queries, panel);
    if (narrowed_) kernels_->narrow_panel(memory.wide, depth_, width, memory.queries);

    const auto halved = [&](int64_t depth) { return narrowed_ ? ceil_div(depth, 2) : depth; };
    const auto key_rows = rows_of(memory.keys, key_stride(), blocks_[0].depth);
    const auto score_columns = rows_of(memory.scores, 1, queries);
    QueryStatistics statistics;
    for (const Slice& block : blocks_) {
      const bool is_first = block.offset == 0;
      kernels_->multiply({.a = key_rows.data(),
                          .a_offset = block.offset * key_stride(),
                          .rows = block.depth,
                          .depth = halved(depth_),
                          .b = memory.queries,
                          .columns = width,
                          .c = memory.scores,
                          .c_stride = width,
                          .upcoming = memory.values + value_panels_.offset(0, block.first_row),
                          .upcoming_size = block.rows * value_panels_.padded_columns(0),
                          .row_steps = narrowed_ ? memory.key_steps + block.offset : nullptr});
      kernels_->weigh_scores({memory.scores, block.depth, queries, width, scale_,
                              mask_ ? mask_->at(frame, head, block.offset, first_query) : nullptr,
                              mask_ ? mask_->stride(0) : 0, mask_ && mask_->stride(1) != 0, is_first, narrowed_,
                              &statistics});
      if (!is_first)
        kernels_->scale_rows({memory.sums, columns_, memory.sums, columns_, queries, columns_, statistics.correction});
      for (int64_t part = 0; part < value_panels_.count(); ++part) {
        kernels_->multiply({.a = score_columns.data(),
                            .a_step = width,
                            .rows = queries,
                            .depth = halved(block.depth),
                            .b = memory.values + value_panels_.offset(part, block.first_row),
                            .columns = value_panels_.columns(part),
                            .c = memory.sums + value_panels_.first_column(part),
                            .c_stride = columns_,
                            .accumulates = !is_first,
                            .upcoming = memory.keys + (block.offset + block.depth) % key_count_ * key_stride(),
                            .upcoming_size = block.depth * key_stride(),
                            .row_steps = narrowed_ ? statistics.step : nullptr});
      }
    }
    kernels_->scale_rows({memory.sums, columns_, result_.at(frame, head, first_query), result_.stride(0), queries,
                          columns_, statistics.share});
  }

  static std::array<const float*, kBlockKeys> rows_of(const float* first, int64_t stride, int64_t count) {
    std::array<const float*, kBlockKeys> rows;
    for (int64_t row = 0; row < count; ++row) rows[row] = first + row * stride;
    return rows;
  }

  const Kernels* kernels_;
  Matrices queries_, keys_, values_, result_;  // [depth][query], [key][depth], [key][column] and [query][column]
  std::optional<Matrices> mask_;
  float scale_;
  int64_t depth_, key_count_, columns_;
  bool narrowed_;
  Packer query_packer_, value_packer_;
  StridedCopy key_copy_;
  Slices blocks_;  // of keys
  Panels value_panels_;
};

}  // namespace

void plan(Planner& planner, const prim::Attention& attention) {
  const View& result = planner.result();
  if (planner.input(1).extents.back() == 0) return add_fill(planner, 0, result);
  planner.reorder_result(false);
  const std::span<const int64_t> heads = std::span(result.extents).first(result.rank() - 2);
  const auto scale = static_cast<float>(attention.scale);
  if (add_lone_queries(planner, result, heads, scale)) return;
  AttentionStep step(planner, result, heads, scale);
  const int64_t scratch_bytes = step.scratch_bytes();
  planner.add_step(std::move(step), scratch_bytes);
}

}  // namespace weft::cpu
