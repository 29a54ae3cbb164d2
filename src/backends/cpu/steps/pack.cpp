#include "backends/cpu/steps/pack.h"

#include <span>
#include <utility>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {

namespace {

/// Whether each column is a stretch of memory, in any order, with the next one after it.
bool has_dense_columns(const View& matrix) {
  Axes order = axis_range(0, matrix.rank() - 1);
  std::ranges::sort(order, std::greater(), [&](int axis) { return matrix.strides[axis]; });
  return matrix.transposed(concatenated({matrix.rank() - 1}, order)).is_dense();
}

}  // namespace

Panels::Panels(const Kernels& kernels, int64_t depth, int64_t columns)
    : depth_(depth), columns_(columns), padded_columns_(round_up(columns, kernels.lanes)) {
  // Three vectors are as fast as four, and faster than the one or two that four might leave over.
  const int64_t vectors = padded_columns_ / kernels.lanes;
  const bool prefers_three = kernels.panel_vectors == 4 && vectors % 4 != 0 && (vectors % 3 == 0 || vectors == 5);
  width_ = (prefers_three ? 3 : kernels.panel_vectors) * kernels.lanes;
  count_ = ceil_div(columns, width_);
}

Packer::Packer(const Kernels& kernels, const View& matrix)
    : panels_(kernels, matrix.size() / matrix.extents.back(), matrix.extents.back()),
      column_stride_(matrix.strides.back()),
      first_(copy_of(kernels, matrix, 0)),
      last_(copy_of(kernels, matrix, panels_.count() - 1)) {}

StridedCopy Packer::copy_of(const Kernels& kernels, const View& matrix, int64_t panel) const {
  View packed = matrix;
  packed.extents.back() = panels_.padded_columns(panel);
  packed.strides = dense_strides(packed.extents);
  packed.extents.back() = panels_.columns(panel);
  return {kernels, matrix, packed};
}

void Packer::pack_panel(const float* matrix, float* to, int64_t panel) const {
  if (panels_.columns(panel) < panels_.padded_columns(panel)) {
    std::fill_n(to, panels_.depth() * panels_.padded_columns(panel), 0.0F);
  }
  (panel + 1 < panels_.count() ? first_ : last_).run(matrix + panels_.first_column(panel) * column_stride_, to);
}

void plan(Planner& planner, const Pack& /*pack*/) {
  const View& source = planner.input(0);
  const int batch_rank = planner.node().rank() - 1;
  const Packer packer(planner.kernels(), trailing_axes(source, batch_rank));
  const Extents offsets = source.batch_offsets(std::span(source.extents).first(batch_rank));
  const Panels& panels = packer.panels();
  const int64_t count = panels.count();
  const int64_t items = std::ssize(offsets) * count;
  // A file's pages can go after each round of panels, if each panel comes from a stretch of its own.
  constexpr int64_t kRoundFloats = 1 << 19;
  const prim::Constant* weights = planner.constant_behind(0);
  const bool has_stretches = weights != nullptr && has_dense_columns(trailing_axes(source, batch_rank));
  const int64_t round =
      has_stretches ? round_up(ceil_div(kRoundFloats * count, panels.size()), planner.machine().threads) : items;
  const auto pack_item = [=, from = source.address, to = planner.result().address](const Frame& frame, int64_t item) {
    const float* matrix = frame.at<float>(from) + offsets[item / count];
    const int64_t panel = item % count;
    packer.pack_panel(matrix, frame.at<float>(to) + item / count * panels.size() + panels.offset(panel), panel);
  };
  planner.add_step([=](const Frame& frame) {
    for (int64_t done = 0; done < items; done += round) {
      frame.parallel_ranges(std::min(round, items - done), panels.size() / count,
                            [&](int64_t first, int64_t end, std::byte*) {
                              for (; first < end; ++first) pack_item(frame, done + first);
                            });
      if (weights != nullptr) weights->tensor.release_pages();
    }
  });
}

prim::Value pack(const prim::Value& matrices, int batch_rank, const Kernels& kernels) {
  const Shape& shape = matrices->shape();
  const Dim depth = element_count(std::span(shape).subspan(batch_rank, shape.size() - batch_rank - 1));
  Shape packed(shape.begin(), shape.begin() + batch_rank);
  packed.push_back(depth * ceil_div(shape.back(), kernels.lanes) * kernels.lanes);
  return make(Pack{}, {matrices}, {DataType::kFloat32, std::move(packed)});
}

View trailing_axes(const View& view, int first) { return view.transposed(axis_range(first, view.rank())); }

}  // namespace weft::cpu
