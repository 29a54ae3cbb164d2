#include "compiler/stored_weights.h"

#include <algorithm>

#include "compiler/match.h"
#include "primitives/build.h"

namespace weft {
namespace {

using namespace prim;

/// Those whose size is not 1.
Axes long_axes(const Value& value) {
  Axes axes = axis_range(0, value->rank());
  std::erase_if(axes, [&](int axis) { return value->shape()[axis] == 1; });
  return axes;
}

Shape long_sizes(const Value& value) { return pick(value->shape(), long_axes(value)); }

}  // namespace

bool is_large_constant(const Value& value) {
  constexpr int64_t kLarge = 32768;
  return value->is_fixed() && element_count(value->shape()).evaluate({}) >= kLarge;
}

bool is_stored_in_halves(const Value& weights) {
  Value source = weights;
  while (source->is<Reshape, Transpose, Slice>()) source = source->input();
  source = uncast(source);
  return source && source->type() == DataType::kFloat16 && is_large_constant(weights);
}

std::optional<QuantizedMatrix> match_quantized(const Value& matrix) {
  if (!is_large_constant(matrix) || long_axes(matrix) != axis_range(matrix->rank() - 2, matrix->rank())) return {};
  const int64_t depth = matrix->shape().end()[-2].evaluate({});
  const int64_t columns = matrix->shape().back().evaluate({});

  Value product = matrix;
  bool by_columns = false;
  for (; product->is<Transpose>() || (product->is<Reshape>() && long_sizes(product) == long_sizes(product->input()));
       product = product->input()) {
    const auto* transposed = product->as<Transpose>();
    if (transposed != nullptr) by_columns ^= !std::ranges::is_sorted(pick(transposed->permutation, long_axes(product)));
  }
  product = without_reshape(product);  // which joins the blocks
  const std::optional<Dequantized> parts = match_dequantized(product);
  if (!parts) return {};
  const auto& [codes, scales, zero_points] = *parts;

  // The axes are [blocks, block, columns] or [columns, blocks, block], and there may be only one block.
  const Axes axes = long_axes(product);
  if (axes.size() < 2 || product->shape()[by_columns ? axes[0] : axes.back()] != columns) return {};
  const int block_axis = axes.end()[by_columns ? -1 : -2];
  if (scales->shape()[block_axis] != 1) return {};

  const int64_t block = product->shape()[block_axis].evaluate({});
  const auto for_each_block = [&](const Value& parameter) {
    Shape shape = product->shape();
    shape[block_axis] = 1;
    const Value all = expand(cast(parameter, DataType::kFloat32), shape);
    return by_columns ? transpose(reshape(all, {columns, depth / block}), {1, 0})
                      : reshape(all, {depth / block, columns});
  };
  const int bits = without_reshape(codes)->is<Unpack>() ? 4 : 8;
  return {{codes, by_columns, bits, depth, columns, block, for_each_block(scales), for_each_block(zero_points)}};
}

Value QuantizedMatrix::matrix() const {
  return by_columns ? transpose(reshape(codes, {columns, depth}), {1, 0}) : reshape(codes, {depth, columns});
}

}  // namespace weft
