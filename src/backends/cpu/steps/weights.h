// The right side of a product: how it is packed when the graph is compiled, and found again in a run.
#pragma once

#include <span>

#include "backends/cpu/steps/pack.h"
#include "backends/cpu/steps/slices.h"

namespace weft::cpu {

struct Weights {
  Encoding encoding;
  prim::Values inputs;  ///< Those of the product's node, after its first.
};
/// Packs the right side of `node`, [batch..., segments..., depth, columns]. Large constants that the model stores in
/// fewer bits stay that small, and other constants may be narrowed.
Weights pack_weights(const prim::Value& node, const prim::Value& matrices, int batch_rank, const Machine& machine);

/// For Encoding::multiplies_bytes.
prim::Value pack_bytes(const prim::Value& matrix, const Kernels& kernels);

/// What pack_weights made for the node in hand.
class PackedWeights {
 public:
  PackedWeights(Planner& planner, const Encoding& encoding, int64_t rows, int64_t columns);

  /// As they are once expanded.
  [[nodiscard]] const Panels& panels() const { return panels_; }

  /// The memory of a slice of a panel, in the matrix that starts `offset` weights in.
  [[nodiscard]] std::span<const float> stretch(const Frame& frame, int64_t offset, int64_t panel,
                                               const Slice& slice) const {
    const auto floats = [&](int64_t weights) { return weights * encoding_.bits / kFloatBits; };
    return {frame.at<float>(inputs_[0]) + floats(offset + panels_.offset(panel, slice.first_row)),
            static_cast<size_t>(floats(slice.rows * panels_.padded_columns(panel)))};
  }
  [[nodiscard]] CompressedPanel compressed(const Frame& frame, int64_t offset, int64_t panel, const Slice& slice) const;

  /// For a product of bytes, but for its scales.
  [[nodiscard]] ByteSums byte_sums(const Frame& frame, int64_t row, int64_t column) const;

 private:
  Encoding encoding_;
  Panels panels_;
  SmallVector<Address, 4> inputs_;  // the node's, from the weights up to the epilogue's
};

}  // namespace weft::cpu
