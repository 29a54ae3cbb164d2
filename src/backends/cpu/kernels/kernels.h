// What the CPU back end knows of its kernels. They are compiled once per instruction set, each time into a namespace of
// that name, and see only pointers, sizes and strides. Strides count elements unless their pointer is a std::byte*.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/data_type.h"
#include "primitives/opcode.h"

namespace weft::cpu {

/// The widest vector of any instruction set.
inline constexpr int64_t kMaxVectorBytes = 64;

/// What products and convolutions do to a sum while it is still in a register.
struct Finish {
  const float* bias = nullptr;    ///< One for each column.
  const float* addend = nullptr;  ///< Laid out like the result, which it may be.
  bool clamps = false;
  float low = 0;
  float high = 0;
};

/// What is added to the exact sums of a product of bytes, and what they are then multiplied by as floats.
struct ByteSums {
  const int32_t* column_terms = nullptr;
  const int32_t* row_factors = nullptr;  ///< If set, the product of these two is added too.
  const int32_t* column_factors = nullptr;
  const float* scales = nullptr;  ///< One for each column, if set.
};

/// c = a x b for one panel of b. Each row of a comes in segments, which is how a convolution reads its window.
struct PanelProduct {
  const float* const* a;  ///< Segment s of row r starts at a[s * rows + r] + a_offset.
  int64_t a_offset = 0;
  int64_t a_step = 1;  ///< Within a segment.
  int64_t rows;
  int64_t segments = 1;
  int64_t depth;             ///< The length of a segment.
  const float* b = nullptr;  ///< [segments * depth][columns rounded up to whole vectors]
  int64_t columns = 0;
  float* c = nullptr;
  int64_t c_stride;
  bool accumulates = false;  ///< Adds to c, in place of starting from the bias.
  Finish finish{};
  const float* upcoming = nullptr;  ///< Weights to fetch into the cache meanwhile.
  int64_t upcoming_size = 0;
  /// If set, a and b are narrowed: each of their floats holds two 16-bit integers, and `depth` counts those pairs.
  const float* row_steps = nullptr;
  /// If set, each float of a is four unsigned bytes and each of b four signed ones.
  const ByteSums* bytes = nullptr;
  bool has_halves = false;  ///< Whether b is float16.
                            /// A lone row can take two whole panels at once, which are `panel_stride` apart.
  int64_t panels = 1, panel_stride = 0;
};

/// Some rows of a panel of weights that are float16, or integers with a scale and a zero point for each block of rows.
struct CompressedPanel {
  /// From the first of the rows on. Integers are in words of 32 bits that run down their column; blocks are whole
  /// words.
  const void* codes;
  int64_t first_row, rows, width;
  int bits;
  bool is_signed;
  int64_t block;
  const float* scales = nullptr;         ///< [blocks][width], for all the panel.
  const uint8_t* zero_points = nullptr;  ///< Likewise, for codes whose sign bits have been flipped.
};

/// The most that one narrowed row or column may hold.
inline constexpr int64_t kMaxNarrowDepth = 16384;

/// Narrows the rows of a PanelProduct's `a`, whose members these first ones are.
struct NarrowRows {
  const float* const* a;
  int64_t a_offset, rows, segments, depth;
  float* pairs;  ///< Each row with its segments joined, and room for a vector more.
  int64_t pairs_stride;
  float* steps;  ///< What 1 stands for in each row.
};

/// Some channels of some output rows of a convolution that is depthwise, or has small groups. Channels are last.
struct DepthwiseBand {
  const float* const* lines;  ///< [rows][window_height]: where the line under a row of the window starts, or null.
  int64_t rows, input_width;
  int64_t stride;                   ///< From pixel to pixel.
  int64_t first_channel, channels;  ///< The filter, the output and the Finish already start at the first.
  int64_t group;                    ///< How many neighbouring channels are mixed. It divides a vector.
  const float* filter;              ///< [window_height][window_width][group][stride]
  bool filter_is_finite;            ///< Otherwise padding matters, since zero times infinity is NaN.
  int64_t window_height, window_width, window_stride, dilation, left_padding;
  float* output;
  int64_t output_width;
  Finish finish;
};

/// Takes `count` floats of each of a filter's nine taps to the tile's positions. Everything is whole, aligned vectors.
struct WinogradFilter {
  int64_t side;
  const float* taps;
  int64_t tap_stride, count;
  float* output;
  int64_t position_stride;
};
/// Takes the patch under a tile of `side` by `side` outputs to the tile's (side + 2)^2 positions.
struct WinogradInput {
  int64_t side;
  const float* const* pixels;  ///< Row by row.
  int64_t pixels_stride;
  int64_t first_channel, channels;
  float* output;  ///< Aligned, with room for whole vectors.
  int64_t position_stride;
};
/// Takes the products at those positions to the part of the tile that lies within the image.
struct WinogradOutput {
  int64_t side;
  const float* products;
  int64_t position_stride;
  int64_t channels;
  float* output;
  int64_t rows, row_stride, pixels, pixel_stride;
  Finish finish;
};

/// An operand of an element-wise kernel.
struct Rows {
  std::byte* data = nullptr;
  int64_t stride = 0;
  bool literal = false;  ///< One vector that stands for every element. Only for two arguments or more.
};
/// Rows are done in order, and the result may be one of the arguments.
using MapKernel = void (*)(const Rows* arguments, const Rows& result, int64_t rows, int64_t columns);

/// Reduces `rows` neighbouring runs of `length` elements to one element each.
struct RowReduction {
  const std::byte* input;
  int64_t rows, stride, length;
  std::byte* output;
  int64_t output_stride;
  float divisor;  ///< For sums of floats.
};
/// Reduces a grid of runs of `length` elements to one such run.
struct GridReduction {
  const std::byte* const* lines;
  int64_t height, offset, width, column_stride;  ///< The grid starts `offset` into each of its lines.
  int64_t length;
  std::byte* output;
  float divisor;                       ///< For sums of floats.
  int64_t grids = 1, grid_stride = 0;  ///< Further grids along the lines give further runs.
};
struct Reducer {
  void (*rows)(const RowReduction&);
  void (*grid)(const GridReduction&);
};

/// Multiplies each row by a factor of its own. The output may be the input.
struct RowScaling {
  const float* input;
  int64_t input_stride;
  float* output;
  int64_t output_stride, rows, length;
  const float* factors;
};

/// What an online softmax knows of each query in a panel.
struct alignas(kMaxVectorBytes) QueryStatistics {
  static constexpr int kMaxQueries = 64;

  float highest[kMaxQueries], total[kMaxQueries];
  float correction[kMaxQueries];  ///< What sums from earlier blocks must be multiplied by.
  float share[kMaxQueries];       ///< What they must be multiplied by at the end.
  float step[kMaxQueries];        ///< Of the block's weights, if those are narrowed.
};
/// Turns the scores of some keys into weights, in place.
struct ScoreBlock {
  float* scores;  ///< [keys][stride], in whole vectors.
  int64_t keys, queries, stride;
  float scale;
  const float* mask;  ///< If not null, it is added after scaling.
  int64_t mask_stride;
  bool mask_has_queries;  ///< Otherwise each key has one value.
  bool is_first, narrows;
  QueryStatistics* statistics;
};

/// All of attention for one query, with the keys and values read where they lie.
struct LoneQuery {
  const float *query, *keys, *values;
  int64_t key_count, depth, key_stride, columns, value_stride;
  float scale;
  const float* mask;  ///< If not null, it has an element for each key.
  float* scores;      ///< Room for as many, in whole vectors.
  float* output;
};

/// Each of `count` outputs is a weighted sum of `taps` inputs. Inputs and outputs are runs of `length` floats.
struct Interpolation {
  const float* input;
  int64_t stride;            ///< Of the inputs.
  const int64_t* positions;  ///< [count][taps]
  const float* weights;      ///< [count][taps]
  int64_t count, taps, length;
  float* output;
};

inline constexpr int kMaxLaneWindow = 4;
/// The same, where each of `length` floats has inputs of its own.
struct LaneInterpolation {
  const float* input;
  const int64_t* starts;   ///< For each vector of the output, what its offsets count from.
  const int32_t* offsets;  ///< [vectors][taps][lanes]
  const float* weights;    ///< Likewise.
  int64_t window;          ///< If not 0, this many vectors can be read from each start, and hold all of its inputs.
  int64_t taps, length;
  float* output;
  const float* upcoming = nullptr;  ///< Inputs to fetch into the cache meanwhile.
  int64_t upcoming_size = 0;
};

/// Strides are in elements, and the source's may be zero or negative.
struct Copy {
  const std::byte* from;
  int64_t from_row_stride, from_column_stride;
  std::byte* to;
  int64_t to_row_stride, to_column_stride;
  int64_t rows, columns;
};
using CopyKernel = void (*)(const Copy&);

struct Kernels {
  const char* isa;
  int64_t lanes;          ///< Floats in a vector.
  int64_t panel_vectors;  ///< The widest panel that `multiply` takes.

  bool converts_halves;  ///< Whether weights may be float16.

  void (*multiply)(const PanelProduct&);
  void (*expand_panel)(const CompressedPanel&, float* to);
  /// For one row in one segment, with a panel of integers in place of b.
  void (*multiply_row)(const PanelProduct&, const CompressedPanel&);
  void (*narrow_rows)(const NarrowRows&);
  /// Makes a row of the columns' steps, then a row of pairs for each two rows. `width` is whole vectors.
  void (*narrow_panel)(const float* panel, int64_t depth, int64_t width, float* narrowed);
  void (*depthwise)(const DepthwiseBand&);
  void (*winograd_filter)(const WinogradFilter&);
  void (*winograd_input)(const WinogradInput&);
  /// Whether all the sums were finite.
  bool (*winograd_output)(const WinogradOutput&);
  void (*interpolate)(const Interpolation&);
  void (*interpolate_lanes)(const LaneInterpolation&);
  void (*weigh_scores)(const ScoreBlock&);
  void (*attend)(const LoneQuery&);
  void (*scale_rows)(const RowScaling&);
  /// The output may be the input.
  void (*softmax)(const float* input, float* output, int64_t rows, int64_t length);
  void (*normalize)(const float* input, float* output, int64_t rows, int64_t length, float epsilon);

  /// For the working types: float32 and the 32-bit and 64-bit integers. Comparisons give, and kWhere takes, 0 or 1 in
  /// that same type.
  MapKernel (*map)(prim::Opcode, DataType);
  /// Between working types, or between a narrow type and its working type. Integers wrap.
  MapKernel (*cast)(DataType from, DataType to);
  /// Opcode::kQuantize, to int8 or uint8.
  MapKernel (*quantize)(DataType to);
  /// Repeats the first element of each row.
  MapKernel (*splat)(int64_t element_bytes);
  /// By kAdd, kMul, kMin or kMax, for the working types.
  Reducer (*reducer)(prim::Opcode, DataType);
  /// The int64 position of the first kMin or kMax. Its grids have a height of 1.
  Reducer (*arg_reducer)(prim::Opcode, DataType);
  CopyKernel (*copy)(int64_t element_bytes);

  // For measuring the machine. The first returns the multiply-adds that it did.
  int64_t (*spin_multiply_adds)(int64_t steps);
  void (*read_through)(const float* data, int64_t count);
};

}  // namespace weft::cpu
