// The passes that every back end shares. Each is a Rule in its own file under passes/.
#pragma once

#include <functional>
#include <vector>

#include "compiler/rewrite.h"
#include "primitives/node.h"

namespace weft {

/// Runs the rules below, in that order. Only some back ends have fast products of integers.
prim::Values optimize(prim::Values outputs, bool has_integer_products);

/// Arithmetic on float16 stays in float32 from one operation to the next, so that all the other passes apply to it.
prim::Value sink_narrowing(const prim::Value& node, const Readers& readers);
/// Rows are gathered from a large table as it is stored, in float16 or quantized, and only then expanded.
prim::Value gather_first(const prim::Value& node, const Readers& readers);
/// A product of dequantized bytes becomes a product of the bytes, whose sums are then scaled.
prim::Value multiply_integers(const prim::Value& node, const Readers& readers);
/// Small constant powers become products.
prim::Value simplify_powers(const prim::Value& node, const Readers& readers);
/// Spelled-out GELU, swish, normalization and attention become single operations.
prim::Value recognize(const prim::Value& node, const Readers& readers);
/// Transposes move toward the outputs until they cancel, so that a network stays channels-last between convolutions.
prim::Value sink_transposes(const prim::Value& node, const Readers& readers);
/// A convolution takes over the zero padding before it.
prim::Value absorb_padding(const prim::Value& node, const Readers& readers);
/// Constant scales and shifts of a product's columns, such as a batch normalization, move into its weights and bias.
prim::Value fold_scales(const prim::Value& node, const Readers& readers);
/// A Map becomes the epilogue of the node that feeds it.
prim::Value fuse_epilogue(const prim::Value& node, const Readers& readers);
/// Chains of Maps become one, with scalar constants as literals.
prim::Value fuse_maps(const prim::Value& node, const Readers& readers);

/// Computes values that depend on no input or named size.
using Evaluator = std::function<std::vector<Tensor>(const prim::Values&)>;
/// Replaces all such values by constants, with one call of `evaluate`. A back end runs this last, so that its own
/// preparation of weights is folded with the rest.
prim::Values fold_constants(const prim::Values& outputs, const Evaluator& evaluate);

}  // namespace weft
