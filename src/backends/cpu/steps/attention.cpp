// Attention a band of queries at a time, so that the scores never leave the cache. Heads are read where they lie.
#include <array>
#include <span>
#include <utility>

#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/steps.h"
#include "core/system.h"

namespace weft::cpu {
namespace {

constexpr int64_t kBand = 24;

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

struct AttentionStep {
  const Kernels* kernels;
  Matrices queries, keys, values, result;
  std::optional<Matrices> mask;
  Packer key_packer, value_packer;
  int64_t query_count, key_count;
  float scale;
  int64_t pieces;  // of each head's queries

  [[nodiscard]] int64_t score_stride() const { return spread(key_count); }
  [[nodiscard]] int64_t scratch_floats() const {
    return kBand * score_stride() + key_packer.panels().size() + value_packer.panels().size();
  }

  void operator()(const Frame& frame) const {
    const int64_t cost = query_count / pieces * (key_packer.panels().size() + value_packer.panels().size()) / 8;
    frame.parallel_ranges(std::ssize(result.offsets) * pieces, cost,
                          [&](int64_t first, int64_t end, std::byte* scratch) {
                            auto* scores = reinterpret_cast<float*>(scratch);
                            float* packed_keys = scores + kBand * score_stride();
                            float* packed_values = packed_keys + key_packer.panels().size();
                            for (int64_t item = first; item < end; ++item) {
                              const int64_t head = item / pieces;
                              const int64_t piece = item % pieces;
                              if (item == first || piece == 0) {
                                key_packer.pack(keys.row(frame, head), packed_keys);
                                value_packer.pack(values.row(frame, head), packed_values);
                              }
                              const int64_t end_row = query_count * (piece + 1) / pieces;
                              for (int64_t row = query_count * piece / pieces; row < end_row; row += kBand) {
                                const int64_t rows = std::min(kBand, end_row - row);
                                multiply(queries.row(frame, head, row), queries.stride, rows, key_packer.panels(),
                                         packed_keys, scores, score_stride());
                                kernels->softmax({.input = scores,
                                                  .output = scores,
                                                  .rows = rows,
                                                  .stride = score_stride(),
                                                  .length = key_count,
                                                  .scale = scale,
                                                  .mask = mask ? mask->row(frame, head, row) : nullptr,
                                                  .mask_stride = mask ? mask->stride : 0,
                                                  .drops_tiny = true});
                                multiply(scores, score_stride(), rows, value_packer.panels(), packed_values,
                                         result.row(frame, head, row), result.stride);
                              }
                            }
                          });
  }

  void multiply(const float* a, int64_t a_stride, int64_t rows, const Panels& panels, const float* b, float* c,
                int64_t c_stride) const {
    std::array<const float*, kBand> table;
    for (int64_t row = 0; row < rows; ++row) table[row] = a + row * a_stride;
    for (int64_t panel = 0; panel < panels.count(); ++panel) {
      kernels->multiply({.a = table.data(),
                         .rows = rows,
                         .depth = panels.depth(),
                         .b = b + panels.offset(panel),
                         .columns = panels.columns(panel),
                         .c = c + panels.first_column(panel),
                         .c_stride = c_stride});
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
  const View& result = planner.result_in_reader_order();
  const int64_t query_count = queries.extents[head_rank];
  const int64_t key_count = keys.extents.back();
  if (key_count == 0) return add_fill(planner, 0, result);

  std::optional<Matrices> mask;
  if (planner.node().inputs().size() > 3) mask.emplace(full_width_mask(planner, key_count), heads);
  const int64_t threads = planner.machine().threads;
  const int64_t pieces = element_count(heads) % threads == 0 ? 1 : std::min(threads, ceil_div(query_count, kBand));
  AttentionStep step = {&planner.kernels(),
                        {queries, heads},
                        {keys, heads},
                        {values, heads},
                        {result, heads},
                        std::move(mask),
                        {planner.kernels(), trailing_axes(keys, head_rank)},
                        {planner.kernels(), trailing_axes(values, head_rank)},
                        query_count,
                        key_count,
                        static_cast<float>(attention.scale),
                        pieces};
  const int64_t scratch_bytes = byte_size(DataType::kFloat32, Extents{step.scratch_floats()});
  planner.add_step(std::move(step), scratch_bytes);
}

}  // namespace weft::cpu
