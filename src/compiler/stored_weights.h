// Finds the smaller form in which a model stores the float32 weights of a product, so that they can stay in it.
#pragma once

#include <optional>

#include "primitives/node.h"

namespace weft {

/// Smaller constants may as well be expanded.
bool is_large_constant(const prim::Value& value);

/// Whether large weights are only a view of float16 ones.
bool is_stored_in_halves(const prim::Value& weights);

/// A [depth, columns] matrix that is (codes - zero_points) * scales.
struct QuantizedMatrix {
  prim::Value codes;  ///< 8-bit integers of any shape, whose elements are in the order that `by_columns` says.
  bool by_columns;
  int bits;  ///< 4 if the codes come from an Unpack.
  int64_t depth, columns;
  int64_t block;                    ///< How many rows share a scale and a zero point.
  prim::Value scales, zero_points;  ///< float32 [depth / block, columns].

  /// The codes as [depth, columns].
  [[nodiscard]] prim::Value matrix() const;
};
/// `matrix` may have leading axes of size 1.
std::optional<QuantizedMatrix> match_quantized(const prim::Value& matrix);

}  // namespace weft
