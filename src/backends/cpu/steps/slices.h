// How a product goes through its depth: a slice at a time, in float32 or narrowed to 16 bits.
#pragma once

#include "backends/cpu/planner.h"

namespace weft::cpu {

/// The rows that narrow_panel makes of `depth` rows.
constexpr int64_t narrowed_rows(int64_t depth) { return 1 + ceil_div(depth, 2); }

/// Slices whose part of a panel stays in the cache.
Slices slice_depth(int64_t segments, int64_t depth, bool narrowed);
/// Slices of at most `most`, which is whole cache lines.
Slices slice_evenly(int64_t depth, int64_t most, bool narrowed);
/// The depth as one slice.
Slices whole_depth(int64_t depth, bool narrowed);

inline int64_t packed_rows(const Slices& slices) { return slices.back().first_row + slices.back().rows; }

/// Whether a product whose rows come in segments of `depth` is to use 16 bits. Small ones would spend more on narrowing
/// than it saves.
bool gains_from_narrowing(const Machine& machine, int64_t segments, int64_t depth, int64_t columns);

/// Narrows each of `slices` of matrices that `pack` made, which have this many columns.
prim::Value narrow_packed(const prim::Value& packed, const Slices& slices, int64_t columns, const Kernels& kernels);

/// The same for one panel, which is `width` wide.
void narrow_slices(const Kernels& kernels, const Slices& slices, int64_t width, const float* panel, float* narrowed);

/// The room for a narrowed row, in floats.
int64_t pairs_stride(int64_t depth);
/// Narrows the rows that `product` reads into `scratch`, and makes it read them there.
void narrow_left_side(const Kernels& kernels, PanelProduct& product, std::byte* scratch);
/// The scratch memory that takes, in whole cache lines.
int64_t narrowed_left_bytes(int64_t rows, int64_t depth);

}  // namespace weft::cpu
