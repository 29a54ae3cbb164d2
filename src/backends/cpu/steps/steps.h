// How each primitive becomes steps of a plan.
#pragma once

#include "backends/cpu/planner.h"
#include "compiler/rewrite.h"

namespace weft::cpu {

/// Plans the node in hand, with one of the functions below.
void add_steps(Planner& planner);

void plan(Planner& planner, const prim::Constant& in_file);
void plan(Planner& planner, const prim::Measure& measure);
void plan(Planner& planner, const prim::Iota& iota);
void plan(Planner& planner, const prim::Random& random);
void plan(Planner& planner, const prim::Concat& concat);
void plan(Planner& planner, const prim::Pad& pad);
void plan(Planner& planner, const prim::Unpack& unpack);
void plan(Planner& planner, const prim::Gather& gather);
void plan(Planner& planner, const prim::Scatter& scatter);
void plan(Planner& planner, const prim::Scan& scan);
void plan(Planner& planner, const prim::TopPositions& top);
void plan(Planner& planner, const prim::SuppressOverlaps& suppress);
void plan(Planner& planner, const prim::Interpolate& interpolate);
void plan(Planner& planner, const prim::Fourier& fourier);
void plan(Planner& planner, const prim::Map& map);
void plan(Planner& planner, const prim::Reduce& reduce);
void plan(Planner& planner, const prim::Pool& pool);
void plan(Planner& planner, const prim::Softmax& softmax);
void plan(Planner& planner, const prim::Normalize& normalize);
void plan(Planner& planner, const prim::Attention& attention);
void plan(Planner& planner, const Pack& pack);
void plan(Planner& planner, const Narrow& narrow);
void plan(Planner& planner, const PackedMatMul& matmul);
void plan(Planner& planner, const DirectConvolution& direct);
void plan(Planner& planner, const WinogradConvolution& winograd);
void plan(Planner& planner, const DepthwiseConvolution& depthwise);
void plan(Planner& planner, const TransformFilter& transform);
void plan(Planner& planner, const Resample& resample);
void plan(Planner& planner, const CompiledRecurrence& recurrence);

// Products are replaced beforehand by Operations on packed weights. Packing is a node like any other, so it is folded
// when the weights are constant, and part of the run when they aren't.

prim::Value select_matmul(const prim::Value& node, const Machine& machine);
prim::Value select_integer_matmul(const prim::Value& node, const Machine& machine);
prim::Value select_convolution(const prim::Value& node, const Machine& machine);

/// Null unless the node's input is an Interpolate that can be done in the same pass.
prim::Value select_resample(const prim::Value& node, const Readers& readers);

// What steps share.

Reducer find_reducer(const Kernels& kernels, prim::Reduction reduction, DataType type);

/// Between views of equal extents.
void add_copy(Planner& planner, const View& from, const View& to);
void add_fill(Planner& planner, Number value, const View& to);
/// Copies `from` into `to` after `before` elements on each axis, and fills the rest.
void add_padded_copy(Planner& planner, const View& from, const Extents& before, Number value, const View& to);

}  // namespace weft::cpu
