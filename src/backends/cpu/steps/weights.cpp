#include "backends/cpu/steps/weights.h"

#include "compiler/stored_weights.h"
#include "primitives/build.h"

namespace weft::cpu {
namespace {

prim::Value without_reshape(const prim::Value& value) { return value->is<prim::Reshape>() ? value->input() : value; }

/// The codes as [depth / per word, columns] words of 32 bits, each of which runs down its column from its low bits.
prim::Value words_of(const QuantizedMatrix& matrix, int bits) {
  const int64_t per_word = kFloatBits / bits;
  const int64_t rows = matrix.depth / per_word;
  const prim::Value stored = without_reshape(bits == 4 ? without_reshape(matrix.codes)->input() : matrix.codes);
  const auto* constant = stored->as<prim::Constant>();
  if (matrix.by_columns && constant != nullptr &&
      (constant->tensor.is_in_file() || reinterpret_cast<uintptr_t>(constant->tensor.data()) % sizeof(float) == 0)) {
    return prim::transpose(prim::constant({DataType::kFloat32, {matrix.columns, rows}, constant->tensor.memory()}),
                           {1, 0});
  }

  const prim::Value codes = matrix.by_columns
                                ? prim::transpose(prim::reshape(matrix.codes, {matrix.columns, matrix.depth}), {1, 0})
                                : prim::reshape(matrix.codes, {matrix.depth, matrix.columns});
  prim::Value words;
  for (int64_t i = per_word; i-- > 0;) {
    const prim::Value code = prim::widen(prim::slice_axis(codes, 0, i, rows, per_word));
    const prim::Value low_bits = prim::map(prim::Opcode::kBitAnd, code, Number((1 << bits) - 1));
    words = words ? words * Number(1 << bits) + low_bits : low_bits;
  }
  return prim::bit_cast(words, DataType::kFloat32);
}

std::optional<Weights> pack_quantized(const prim::Value& matrices, const Kernels& kernels) {
  const std::optional<QuantizedMatrix> matrix = match_quantized(matrices);
  if (!matrix) return std::nullopt;
  const int bits = without_reshape(matrix->codes)->is<prim::Unpack>() ? 4 : 8;
  if (matrix->block % (kFloatBits / bits) != 0) return std::nullopt;

  // The kernels flip the sign bits, which makes all codes unsigned.
  const bool is_signed = matrix->codes->type() == DataType::kInt8;
  const prim::Value zero_points = is_signed ? matrix->zero_points + Number(1 << (bits - 1)) : matrix->zero_points;
  return {{{.bits = bits, .block = matrix->block, .is_signed = is_signed},
           {pack(words_of(*matrix, bits), 0, kernels), pack(matrix->scales, 0, kernels),
            prim::cast(pack(zero_points, 0, kernels), DataType::kUint8)}}};
}

}  // namespace

Weights pack_weights(const prim::Value& node, const prim::Value& matrices, int batch_rank, const Machine& machine) {
  const Kernels& kernels = *machine.kernels;
  const prim::Value packed = pack(matrices, batch_rank, kernels);
  if (node->is_fixed() || !matrices->is_fixed()) return {{}, {packed}};
  if (const auto quantized = node->is<prim::MatMul>() ? pack_quantized(matrices, kernels) : std::nullopt)
    return *quantized;
  if (kernels.converts_halves && is_stored_in_halves(matrices))
    return {{.bits = 16}, {prim::cast(packed, DataType::kFloat16)}};

  const Extents extents = evaluate(matrices->shape(), {});
  const int64_t segments = element_count(std::span(extents).subspan(batch_rank, extents.size() - batch_rank - 2));
  const int64_t depth = extents[extents.size() - 2];
  if (!gains_from_narrowing(machine, segments, depth, extents.back())) return {{}, {packed}};
  return {{.narrowed = true}, {narrow_packed(packed, slice_depth(segments, depth, true), extents.back(), kernels)}};
}

PackedWeights::PackedWeights(Planner& planner, const Encoding& encoding, int64_t rows, int64_t columns)
    : encoding_(encoding), panels_(planner.kernels(), rows, columns), codes_(planner.dense_input(1).address) {
  if (encoding.block == 0) return;
  scales_ = planner.dense_input(2).address;
  zero_points_ = planner.dense_input(3).address;
}

CompressedPanel PackedWeights::compressed(const Frame& frame, int64_t offset, int64_t panel, const Slice& slice) const {
  const int64_t first_scale =
      encoding_.block == 0 ? 0 : panels_.first_column(panel) * (panels_.depth() / encoding_.block);
  return {stretch(frame, offset, panel, slice).data(),
          slice.first_row,
          slice.rows,
          panels_.padded_columns(panel),
          encoding_.bits,
          encoding_.is_signed,
          encoding_.block,
          frame.at<float>(scales_) + first_scale,
          frame.at<uint8_t>(zero_points_) + first_scale};
}

}  // namespace weft::cpu
