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

/// The argument of a cast, or null.
Value uncast(const Value& value) { return value && is_op(value, Opcode::kCast) ? value->input() : nullptr; }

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
  if (product->is<Reshape>()) product = product->input();  // it joins the blocks
  const Value difference = is_op(product, Opcode::kMul) ? uncast(product->input(0)) : nullptr;
  const Value codes = difference && is_op(difference, Opcode::kSub) ? uncast(difference->input(0)) : nullptr;
  if (!codes || byte_size(codes->type()) != 1 || codes->shape() != product->shape()) return {};
  const Value zero_points = uncast(difference->input(1));
  if (!zero_points || zero_points->type() != codes->type()) return {};

  // The axes are [blocks, block, columns] or [columns, blocks, block], and there may be only one block.
  const Axes axes = long_axes(product);
  if (axes.size() < 2 || product->shape()[by_columns ? axes[0] : axes.back()] != columns) return {};
  const int block_axis = axes.end()[by_columns ? -1 : -2];
  if (zero_points->shape()[block_axis] != 1 || product->input(1)->shape()[block_axis] != 1) return {};

  const int64_t block = product->shape()[block_axis].evaluate({});
  const auto for_each_block = [&](const Value& parameter) {
    Shape shape = product->shape();
    shape[block_axis] = 1;
    const Value all = expand(cast(parameter, DataType::kFloat32), shape);
    return by_columns ? transpose(reshape(all, {columns, depth / block}), {1, 0})
                      : reshape(all, {depth / block, columns});
  };
  return {{codes, by_columns, depth, columns, block, for_each_block(product->input(1)), for_each_block(zero_points)}};
}

}  // namespace weft
