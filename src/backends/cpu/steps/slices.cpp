#include "backends/cpu/steps/slices.h"

#include <utility>

#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

constexpr int64_t kSliceDepth = 512;

void append_pieces(Slices& slices, int64_t segment, int64_t depth, int64_t most) {
  const int64_t step = round_up(ceil_div(depth, ceil_div(depth, most)), kLineFloats);
  for (int64_t k = 0; k < depth; k += step) slices.push_back({segment, 1, k, std::min(step, depth - k)});
}

Slices with_packed_rows(Slices slices, bool narrowed) {
  int64_t row = 0;
  for (Slice& slice : slices) {
    slice.first_row = row;
    slice.rows = narrowed ? narrowed_rows(slice.segments * slice.depth) : slice.segments * slice.depth;
    row += slice.rows;
  }
  return slices;
}

}  // namespace

Slices slice_depth(int64_t segments, int64_t depth, bool narrowed) {
  Slices slices;
  if (depth > kSliceDepth) {
    for (int64_t segment = 0; segment < segments; ++segment) append_pieces(slices, segment, depth, kSliceDepth);
  } else {
    const int64_t step = ceil_div(segments, ceil_div(segments, kSliceDepth / std::max<int64_t>(depth, 1)));
    for (int64_t first = 0; first < segments; first += step) {
      slices.push_back({first, std::min(step, segments - first), 0, depth});
    }
  }
  return with_packed_rows(std::move(slices), narrowed);
}

Slices slice_evenly(int64_t depth, int64_t most, bool narrowed) {
  Slices slices;
  append_pieces(slices, 0, depth, most);
  return with_packed_rows(std::move(slices), narrowed);
}

void narrow_slices(const Kernels& kernels, const Slices& slices, int64_t width, const float* panel, float* narrowed) {
  for (const Slice& slice : slices) {
    kernels.narrow_panel(panel, slice.segments * slice.depth, width, narrowed + slice.first_row * width);
    panel += slice.segments * slice.depth * width;
  }
}

Slices whole_depth(int64_t depth, bool narrowed) { return with_packed_rows({{0, 1, 0, depth}}, narrowed); }

bool gains_from_narrowing(const Machine& machine, int64_t segments, int64_t depth, int64_t columns) {
  constexpr int64_t kLeastSide = 48;
  return machine.narrows && depth >= kLineFloats && segments * depth >= kLeastSide && columns >= kLeastSide;
}

void plan(Planner& planner, const Narrow& narrow) {
  const View& source = planner.dense_input(0);
  const Panels narrowed(planner.kernels(), packed_rows(narrow.slices), narrow.columns);
  const Panels wide(planner.kernels(), source.extents.back() / round_up(narrow.columns, planner.kernels().lanes),
                    narrow.columns);
  const int64_t count = wide.count();
  planner.add_step([=, items = source.size() / wide.size() * count, kernels = &planner.kernels(), from = source.address,
                    to = planner.result().address](const Frame& frame) {
    frame.parallel_ranges(items, wide.size() / count, [&](int64_t first, int64_t end, std::byte*) {
      for (int64_t i = first; i < end; ++i) {
        narrow_slices(*kernels, narrow.slices, wide.padded_columns(i % count),
                      frame.at<float>(from) + i / count * wide.size() + wide.offset(i % count),
                      frame.at<float>(to) + i / count * narrowed.size() + narrowed.offset(i % count));
      }
    });
  });
}

prim::Value narrow_packed(const prim::Value& packed, const Slices& slices, int64_t columns, const Kernels& kernels) {
  Shape shape = packed->shape();
  shape.back() = Panels(kernels, packed_rows(slices), columns).size();
  return make(Narrow{slices, columns}, {packed}, {DataType::kFloat32, std::move(shape)});
}

// The kernel stores whole vectors of halves.
int64_t pairs_stride(int64_t depth) { return spread(ceil_div(depth + kLineFloats, 2)); }

int64_t narrowed_left_bytes(int64_t rows, int64_t depth) {
  return round_up(rows * (pairs_stride(depth) * sizeof(float) + sizeof(float*) + sizeof(float)), kAlignment);
}

void narrow_left_side(const Kernels& kernels, PanelProduct& product, std::byte* scratch) {
  const int64_t depth = product.segments * product.depth;
  const int64_t stride = pairs_stride(depth);
  auto* pairs = reinterpret_cast<float*>(scratch);
  auto** table = reinterpret_cast<const float**>(pairs + product.rows * stride);
  auto* steps = reinterpret_cast<float*>(table + product.rows);
  kernels.narrow_rows(
      {product.a, product.a_offset, product.rows, product.segments, product.depth, pairs, stride, steps});
  for (int64_t row = 0; row < product.rows; ++row) table[row] = pairs + row * stride;
  product.a = table;
  product.a_offset = 0;
  product.segments = 1;
  product.depth = ceil_div(depth, 2);
  product.row_steps = steps;
}

}  // namespace weft::cpu
