// The nodes that the CPU back end makes for itself. Like primitives they are plain data, so that graphs can be saved.
#pragma once

#include <string_view>
#include <variant>

#include "primitives/node.h"

namespace weft::cpu {

/// Some whole segments of a product's depth, or a piece of one.
struct Slice {
  int64_t first_segment, segments, offset, depth;
  int64_t first_row = 0, rows = 0;  ///< Of the packed weights.
};
using Slices = SmallVector<Slice, 3>;

/// [batch..., depth..., columns] as [batch..., Panels::size()].
struct Pack {
  static constexpr std::string_view kKind = "pack";
};
/// Packed matrices as pairs of 16-bit integers.
struct Narrow {
  static constexpr std::string_view kKind = "narrow";
  Slices slices;
  int64_t columns;
};

/// A packed 3x3 filter as packed matrices for the positions of a Winograd tile.
struct TransformFilter {
  static constexpr std::string_view kKind = "transform";
  int64_t side, channels, columns;
};

inline constexpr int kFloatBits = 32;

/// How the packed weights of a product are held.
struct Encoding {
  int bits = kFloatBits;  ///< With fewer they are compressed: float16, or integers if there are blocks.
  int64_t block = 0;      ///< The rows that share a scale and a zero point, which are then the next two inputs.
  bool is_signed = false;
  bool narrowed = false;  ///< Each float is a pair of 16-bit integers.
  /// Each float is four signed bytes, and the product is an IntegerMatMul with the same further inputs.
  bool multiplies_bytes = false;

  [[nodiscard]] bool is_compressed() const { return bits < kFloatBits; }
};

// The second input of these is packed.

struct PackedMatMul {
  static constexpr std::string_view kKind = "matmul";
  Encoding encoding;
};
struct DirectConvolution {
  static constexpr std::string_view kKind = "conv";
  prim::Conv conv;
  Encoding encoding;
};
/// Its third input is the second, transformed and perhaps narrowed.
struct WinogradConvolution {
  static constexpr std::string_view kKind = "winograd";
  prim::Window window;
  int64_t side;
  bool narrowed;
};

/// Its third input is NaN if the filter holds an infinity or a NaN, and otherwise 0.
struct DepthwiseConvolution {
  static constexpr std::string_view kKind = "depthwise";
  prim::Window window;
};
/// Two Interpolates: along `axis` by the second and third inputs, and along the next axis by the fourth and fifth.
struct Resample {
  static constexpr std::string_view kKind = "resample";
  int axis;
};
/// A prim::Recurrence whose body has been through this back end.
struct CompiledRecurrence {
  static constexpr std::string_view kKind = "recurrence";
  prim::Value body;
};

using Method = std::variant<Pack, Narrow, TransformFilter, PackedMatMul, DirectConvolution, WinogradConvolution,
                            DepthwiseConvolution, Resample, CompiledRecurrence>;

struct Operation final : prim::NativeOperation {
  explicit Operation(Method chosen, Dim products = 0);

  Method method;
};

prim::Value make(Method method, prim::Values inputs, Descriptor result);
/// `method` on `inputs` in place of `node`, whose result and epilogue it keeps.
prim::Value replace(const prim::Value& node, Method method, prim::Values inputs);

}  // namespace weft::cpu
