#include "backends/cpu/steps/weights.h"

#include "compiler/match.h"
#include "compiler/stored_weights.h"
#include "primitives/build.h"

namespace weft::cpu {
namespace {

/// A matrix of codes as words of 32 bits, each of which runs down its column from its low bits.
prim::Value words_of(const prim::Value& codes, int bits) {
  const int64_t per_word = kFloatBits / bits;
  prim::Value words;
  for (int64_t i = per_word; i-- > 0;) {
    const prim::Value code =
        prim::widen(prim::slice_axis(codes, 0, i, floor_div(codes->shape()[0], per_word), per_word));
    const prim::Value low_bits = prim::map(prim::Opcode::kBitAnd, code, Number((1 << bits) - 1));
    words = words ? words * Number(1 << bits) + low_bits : low_bits;
  }
  return prim::bit_cast(words, DataType::kFloat32);
}

/// Columns that are stored one after the other are such words already.
prim::Value words_of(const QuantizedMatrix& matrix) {
  const prim::Value stored = without_reshape(matrix.bits == 4 ? without_reshape(matrix.codes)->input() : matrix.codes);
  const auto* constant = matrix.by_columns ? stored->as<prim::Constant>() : nullptr;
  const auto is_readable = [](const Tensor& tensor) {
    return tensor.is_in_file() || reinterpret_cast<uintptr_t>(tensor.data()) % sizeof(float) == 0;
  };
  if (constant == nullptr || !is_readable(constant->tensor)) return words_of(matrix.matrix(), matrix.bits);
  const Extents extents = {matrix.columns, matrix.depth * matrix.bits / kFloatBits};
  return prim::transpose(prim::constant({DataType::kFloat32, extents, constant->tensor.memory()}), {1, 0});
}

std::optional<Weights> pack_quantized(const prim::Value& matrices, const Kernels& kernels) {
  const std::optional<QuantizedMatrix> matrix = match_quantized(matrices);
  if (!matrix) return std::nullopt;
  const int bits = matrix->bits;
  if (matrix->block % (kFloatBits / bits) != 0) return std::nullopt;

  // The kernels flip the sign bits, which makes all codes unsigned.
  const bool is_signed = matrix->codes->type() == DataType::kInt8;
  const prim::Value zero_points = is_signed ? matrix->zero_points + Number(1 << (bits - 1)) : matrix->zero_points;
  return {{{.bits = bits, .block = matrix->block, .is_signed = is_signed},
           {pack(words_of(*matrix), 0, kernels), pack(matrix->scales, 0, kernels),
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

prim::Value pack_bytes(const prim::Value& matrix, const Kernels& kernels) {
  return pack(words_of(matrix, 8), 0, kernels);
}

PackedWeights::PackedWeights(Planner& planner, const Encoding& encoding, int64_t rows, int64_t columns)
    : encoding_(encoding), panels_(planner.kernels(), rows, columns) {
  const size_t end = planner.node().inputs().size() - planner.node().epilogue().input_count;
  for (size_t i = 1; i < end; ++i) inputs_.push_back(planner.dense_input(i).address);
}

ByteSums PackedWeights::byte_sums(const Frame& frame, int64_t row, int64_t column) const {
  const auto* terms = frame.at<int32_t>(inputs_[1]) + column;
  if (inputs_.size() == 2) return {terms};
  return {terms, frame.at<int32_t>(inputs_[2]) + row, frame.at<int32_t>(inputs_[3]) + column};
}

CompressedPanel PackedWeights::compressed(const Frame& frame, int64_t offset, int64_t panel, const Slice& slice) const {
  CompressedPanel compressed = {stretch(frame, offset, panel, slice).data(),
                                slice.first_row,
                                slice.rows,
                                panels_.padded_columns(panel),
                                encoding_.bits,
                                encoding_.is_signed,
                                encoding_.block};
  if (encoding_.block == 0) return compressed;
  const int64_t first = panels_.first_column(panel) * (panels_.depth() / encoding_.block);
  compressed.scales = frame.at<float>(inputs_[1]) + first;
  compressed.zero_points = frame.at<uint8_t>(inputs_[2]) + first;
  return compressed;
}

}  // namespace weft::cpu
