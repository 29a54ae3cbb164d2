#include <span>

#include "backends/cpu/steps/product.h"
#include "backends/cpu/steps/steps.h"
#include "backends/cpu/steps/weights.h"

namespace weft::cpu {

void plan(Planner& planner, const PackedMatMul& matmul) {
  const Extents& extents = planner.extents();
  const View& b = planner.dense_input(1);
  View a = planner.input_with_dense_rows(0);
  const int64_t bytes = byte_size(a.type);
  const int64_t depth = a.extents.back();
  std::span<const int64_t> batch = std::span(extents).first(extents.size() - 2);
  // With one matrix for the whole batch, the batch is only more rows.
  if (element_count(std::span(b.extents).first(b.rank() - 1)) == 1) {
    a = planner.reshaped_input(0, {element_count(extents) / extents.back(), depth});
    batch = {};
  }
  const int64_t rows = a.extents[a.rank() - 2];
  const auto find_rows = [start = a.address, stride = a.strides[a.rank() - 2] * bytes](
                             const Frame& frame, int64_t first, int64_t count, const float** table) {
    const std::byte* matrix = frame.at(start);
    for (int64_t row = 0; row < count; ++row)
      table[row] = reinterpret_cast<const float*>(matrix + (first + row) * stride);
  };

  const Extents a_offsets = a.batch_offsets(batch);
  const Extents b_offsets = b.batch_offsets(batch);
  Product::Parts parts;
  parts.reserve(a_offsets.size());
  for (int64_t i = 0; i < std::ssize(a_offsets); ++i) parts.push_back({a_offsets[i], b_offsets[i], i * rows, 0});
  add_product(planner, {rows, 1, depth * bytes / byte_size(DataType::kFloat32), extents.back(), std::move(parts),
                        find_rows, matmul.encoding});
}

prim::Value select_matmul(const prim::Value& node, const Machine& machine) {
  const auto [encoding, weights] = pack_weights(node, node->input(1), node->rank() - 2, machine);
  return replace(node, PackedMatMul{encoding}, concatenated({node->input(0)}, weights));
}

prim::Value select_integer_matmul(const prim::Value& node, const Machine& machine) {
  prim::Values inputs(node->inputs().begin(), node->inputs().end() - node->epilogue().input_count);
  inputs[1] = pack_bytes(inputs[1], *machine.kernels);
  return replace(node, PackedMatMul{{.multiplies_bytes = true}}, std::move(inputs));
}

}  // namespace weft::cpu
