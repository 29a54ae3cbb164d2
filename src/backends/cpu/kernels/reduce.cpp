#include "backends/cpu/kernels/entry_points.h"
#include "backends/cpu/kernels/operations.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

template <Opcode kOpcode, typename V>
HWY_INLINE V divided(V total, [[maybe_unused]] float divisor) {
  if constexpr (kOpcode == Opcode::kAdd && std::is_same_v<V, Floats>) return Div(total, splat(divisor));
  return total;
}

template <Opcode kOpcode, typename T>
HWY_INLINE Vector<T> fold_row(const T* row, int64_t length) {
  return fold<kOpcode, T>(length, [&](int64_t i, const auto& access) WEFTNN_INLINE { return access.load(row + i); });
}

template <Opcode kOpcode, typename T>
void reduce_rows(const RowReduction& job) {
  for (int64_t row = 0; row < job.rows; ++row) {
    const auto total = fold_row<kOpcode>(reinterpret_cast<const T*>(job.input + row * job.stride), job.length);
    *reinterpret_cast<T*>(job.output + row * job.output_stride) = GetLane(divided<kOpcode>(total, job.divisor));
  }
}

template <Opcode kOpcode, typename T, int kVectors, typename Access>
HWY_INLINE void reduce_grid_vectors(const GridReduction& job, int64_t first, const Access& access) {
  Vector<T> totals[kVectors];
  WEFTNN_UNROLL for (auto& total : totals) total = identity<kOpcode, T>();
  for (int64_t y = 0; y < job.height; ++y) {
    for (int64_t x = 0; x < job.width; ++x) {
      const T* from = reinterpret_cast<const T*>(job.lines[y] + job.offset + x * job.column_stride) + first;
      WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) {
        totals[v] = apply<kOpcode>(totals[v], access.load(from + v * kLanesOf<T>));
      }
    }
  }
  WEFTNN_UNROLL for (int v = 0; v < kVectors; ++v) {
    access.store(divided<kOpcode>(totals[v], job.divisor), reinterpret_cast<T*>(job.output) + first + v * kLanesOf<T>);
  }
}

template <Opcode kOpcode, typename T>
void reduce_grid(const GridReduction& shared_job) {
  constexpr int kVectors = 4;  // independent chains, to hide the operation's latency
  for (GridReduction job = shared_job; job.grids > 0; --job.grids) {
    int64_t i = 0;
    for (; i + kVectors * kLanesOf<T> <= job.length; i += kVectors * kLanesOf<T>) {
      reduce_grid_vectors<kOpcode, T, kVectors>(job, i, Whole<T>());
    }
    for (; i < job.length; i += kLanesOf<T>) {
      reduce_grid_vectors<kOpcode, T, 1>(job, i, Part<T>(smaller(job.length - i, kLanesOf<T>)));
    }
    job.offset += job.grid_stride;
    job.output += job.length * sizeof(T);
  }
}

template <typename V>
HWY_INLINE auto is_nan(V vector) {
  return Not(Eq(vector, vector));
}

/// Finds the extreme, and then where it first stands.
template <Opcode kOpcode, typename T>
void locate_in_rows(const RowReduction& job) {
  for (int64_t row = 0; row < job.rows; ++row) {
    const auto* values = reinterpret_cast<const T*>(job.input + row * job.stride);
    const auto extreme = fold_row<kOpcode>(values, job.length);
    int64_t position = 0;
    for (int64_t i = 0; i < job.length; i += kLanesOf<T>) {
      const auto vector = Part<T>(smaller(job.length - i, kLanesOf<T>)).load(values + i);
      if (const int64_t lane = FindFirstTrue(Tag<T>(), Or(Eq(vector, extreme), is_nan(vector))); lane >= 0) {
        position = i + lane;
        break;
      }
    }
    *reinterpret_cast<int64_t*>(job.output + row * job.output_stride) = position;
  }
}

template <Opcode kOpcode, typename T>
void locate_in_grid(const GridReduction& job) {
  using Index = hwy::MakeUnsigned<T>;
  const Tag<Index> indices;
  for (int64_t i = 0; i < job.length; i += kLanesOf<T>) {
    const int64_t count = smaller(job.length - i, kLanesOf<T>);
    const Part<T> part(count);
    auto best = identity<kOpcode, T>();
    auto positions = Zero(indices);
    for (int64_t x = 0; x < job.width; ++x) {
      const auto value = part.load(reinterpret_cast<const T*>(job.lines[0] + job.offset + x * job.column_stride) + i);
      const auto beats = kOpcode == Opcode::kMax ? Gt(value, best) : Lt(value, best);
      const auto wins = Or(beats, AndNot(is_nan(best), is_nan(value)));
      best = IfThenElse(wins, value, best);
      positions = IfThenElse(RebindMask(indices, wins), Set(indices, static_cast<Index>(x)), positions);
    }
    HWY_ALIGN Index lanes[kLanesOf<T>];
    Store(positions, indices, lanes);
    for (int64_t lane = 0; lane < count; ++lane) {
      reinterpret_cast<int64_t*>(job.output)[i + lane] = static_cast<int64_t>(lanes[lane]);
    }
  }
}

template <Opcode kOpcode, typename T>
constexpr Reducer kReducer = {reduce_rows<kOpcode, T>, reduce_grid<kOpcode, T>};

template <Opcode kOpcode, typename T>
constexpr Reducer kArgReducer = {locate_in_rows<kOpcode, T>, locate_in_grid<kOpcode, T>};

}  // namespace

Reducer find_reducer(Opcode opcode, DataType type) {
  return with_working_type(type, [&]<typename T>(T) {
    if (opcode == Opcode::kAdd) return kReducer<Opcode::kAdd, T>;
    if (opcode == Opcode::kMul) return kReducer<Opcode::kMul, T>;
    return opcode == Opcode::kMin ? kReducer<Opcode::kMin, T> : kReducer<Opcode::kMax, T>;
  });
}

Reducer find_arg_reducer(Opcode opcode, DataType type) {
  return with_working_type(type, [&]<typename T>(T) {
    return opcode == Opcode::kMin ? kArgReducer<Opcode::kMin, T> : kArgReducer<Opcode::kMax, T>;
  });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
