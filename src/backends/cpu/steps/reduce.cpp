#include <limits>

#include "backends/cpu/steps/steps.h"

namespace weft::cpu {
namespace {

using prim::Opcode;
using prim::Reduction;

bool locates(Reduction reduction) { return reduction == Reduction::kArgMin || reduction == Reduction::kArgMax; }

/// Reduces [outer, length, inner] to [outer, pieces, inner], where the pieces of `length` are about equal.
struct ReduceStep {
  Reducer reducer;
  Address input, output;
  int64_t input_bytes, output_bytes;  // of an element
  int64_t outer, length, inner, pieces;
  float divisor;

  static constexpr int64_t kBand = 256;  // of `inner`, so that one wide reduction is still shared among threads

  void operator()(const Frame& frame) const {
    const int64_t bands = ceil_div(inner, kBand);
    const int64_t cost = length / pieces * std::min(inner, kBand) + kMaxVectorBytes;
    frame.parallel_ranges(outer * pieces * bands, cost, [&](int64_t first, int64_t end, std::byte*) {
      if (inner == 1 && pieces == 1) {
        return reducer.rows({frame.at(input) + first * length * input_bytes, end - first, length * input_bytes, length,
                             frame.at(output) + first * output_bytes, output_bytes, divisor});
      }
      for (int64_t item = first; item < end; ++item) reduce_piece(frame, item / bands, item % bands * kBand);
    });
  }

  void reduce_piece(const Frame& frame, int64_t index, int64_t column) const {
    const int64_t piece = index % pieces;
    const int64_t start = piece * (length / pieces) + std::min(piece, length % pieces);
    const int64_t count = length / pieces + (piece < length % pieces ? 1 : 0);
    const std::byte* from = frame.at(input) + ((index / pieces * length + start) * inner + column) * input_bytes;
    std::byte* to = frame.at(output) + (index * inner + column) * output_bytes;
    if (inner == 1) return reducer.rows({from, 1, 0, count, to, 0, divisor});
    reducer.grid({&from, 1, 0, count, inner * input_bytes, std::min(kBand, inner - column), to, divisor});
  }
};

}  // namespace

Reducer find_reducer(const Kernels& kernels, Reduction reduction, DataType type) {
  switch (reduction) {
    case Reduction::kProduct: return kernels.reducer(Opcode::kMul, type);
    case Reduction::kMin: return kernels.reducer(Opcode::kMin, type);
    case Reduction::kMax: return kernels.reducer(Opcode::kMax, type);
    case Reduction::kArgMin: return kernels.arg_reducer(Opcode::kMin, type);
    case Reduction::kArgMax: return kernels.arg_reducer(Opcode::kMax, type);
    case Reduction::kSum:
    case Reduction::kMean: break;
  }
  return kernels.reducer(Opcode::kAdd, type);
}

// Each run of neighbouring axes is a step. A long run takes several, which bounds the rounding error and gives the
// threads something to share; the pieces depend on the sizes alone, so the bits don't depend on the threads.
void plan(Planner& planner, const prim::Reduce& reduce) {
  constexpr int64_t kLongRow = 16384;
  constexpr int64_t kLongColumn = 512;
  View source = planner.dense_input(0);
  const Reducer reducer = find_reducer(planner.kernels(), reduce.reduction, source.type);
  const auto count = static_cast<float>(element_count(pick(source.extents, reduce.axes)));
  if (locates(reduce.reduction) && count > static_cast<float>(std::numeric_limits<int32_t>::max())) {
    fail(ErrorCode::kNotSupported, "argMin and argMax take axes of at most 2^31 elements");
  }

  for (Axes axes = reduce.axes; !axes.empty();) {
    const int end = axes.back() + 1;
    auto run = axes.end() - 1;
    while (run != axes.begin() && run[-1] == *run - 1) --run;
    const int first = *run;

    const std::span<const int64_t> extents = source.extents;
    const int64_t length = element_count(extents.subspan(first, end - first));
    const int64_t inner = element_count(extents.subspan(end));
    const int64_t pieces =
        locates(reduce.reduction) || length == 0 ? 1 : ceil_div(length, inner == 1 ? kLongRow : kLongColumn);
    if (pieces == 1) axes.erase(run, axes.end());

    Extents reduced = source.extents;
    std::fill(reduced.begin() + first, reduced.begin() + end, 1);
    reduced[first] = pieces;
    const View target = axes.empty() ? planner.result() : planner.temporary(source.type, reduced);
    if (target.size() > 0) {
      planner.add_step(ReduceStep{reducer, source.address, target.address, byte_size(source.type),
                                  byte_size(target.type), element_count(extents.first(first)), length, inner, pieces,
                                  axes.empty() && reduce.reduction == Reduction::kMean ? count : 1});
    }
    source = target;
  }
}

}  // namespace weft::cpu
