// One instruction set's kernels, as table.cpp collects them.
#pragma once

#include "backends/cpu/kernels/simd.h"

namespace weft::cpu::WEFTNN_ISA {

inline constexpr int kPanelVectors = kRegisters == 32 ? 4 : 2;

void multiply(const PanelProduct& product);
void expand_panel(const CompressedPanel& panel, float* to);
void multiply_row(const PanelProduct& product, const CompressedPanel& panel);
void narrow_rows(const NarrowRows& shared_job);
void narrow_panel(const float* panel, int64_t depth, int64_t width, float* narrowed);
void depthwise(const DepthwiseBand& band);
void winograd_filter(const WinogradFilter& filter);
void winograd_input(const WinogradInput& tile);
bool winograd_output(const WinogradOutput& tile);
void interpolate(const Interpolation& job);
void interpolate_lanes(const LaneInterpolation& job);
void weigh_scores(const ScoreBlock& shared_block);
void attend(const LoneQuery& shared_job);
void scale_rows(const RowScaling& shared_job);
void softmax(const float* input, float* output, int64_t rows, int64_t length);
void normalize(const float* input, float* output, int64_t rows, int64_t length, float epsilon);
MapKernel find_map(prim::Opcode opcode, DataType type);
MapKernel find_cast(DataType from, DataType to);
MapKernel find_quantize(DataType to);
MapKernel find_splat(int64_t element_bytes);
Reducer find_reducer(prim::Opcode opcode, DataType type);
Reducer find_arg_reducer(prim::Opcode opcode, DataType type);
CopyKernel find_copy(int64_t element_bytes);
int64_t spin_multiply_adds(int64_t steps);
void read_through(const float* data, int64_t count);

}  // namespace weft::cpu::WEFTNN_ISA
