// Copies a strided matrix: plainly, as a fill, or as a transposition.
#include "backends/cpu/kernels/entry_points.h"

HWY_BEFORE_NAMESPACE();
namespace weft::cpu::WEFTNN_ISA {
namespace {

template <typename T>
struct Matrix {
  std::byte* data;
  int64_t row_stride, column_stride;

  [[nodiscard]] HWY_INLINE T* at(int64_t row, int64_t column) const {
    return reinterpret_cast<T*>(data) + row * row_stride + column * column_stride;
  }
};

template <typename T>
HWY_INLINE void copy_elements(Matrix<T> from, Matrix<T> to, int64_t row, int64_t row_end, int64_t first, int64_t end) {
  for (; row < row_end; ++row) {
    for (int64_t column = first; column < end; ++column)
      std::memcpy(to.at(row, column), from.at(row, column), sizeof(T));
  }
}

template <typename T>
constexpr int64_t kSide = 16 / sizeof(T);

/// A vector whose 128-bit blocks come from places that are `stride` apart.
template <typename D>
HWY_INLINE Vec<D> load_blocks(D tag, const TFromD<D>* from, int64_t stride) {
  constexpr int64_t kBlocks = MaxLanes(D()) / kSide<TFromD<D>>;
  if constexpr (kBlocks == 1) {
    return LoadU(tag, from);
  } else {
    return Combine(tag, load_blocks(Half<D>(), from + kBlocks / 2 * stride, stride),
                   load_blocks(Half<D>(), from, stride));
  }
}

/// Transposes a square in each 128-bit block. A round is a perfect shuffle, and log2(side) of them come full circle.
template <typename D, typename T>
HWY_INLINE void transpose_squares(D tag, const T* from, int64_t from_stride, T* to, int64_t to_stride) {
  constexpr int kCount = kSide<T>;
  Vec<D> rows[kCount];
  WEFTNN_UNROLL for (int i = 0; i < kCount; ++i) rows[i] =
      load_blocks(tag, from + i * from_stride, kCount * from_stride);
  WEFTNN_UNROLL for (int round = 1; round < kCount; round *= 2) {
    Vec<D> shuffled[kCount];
    WEFTNN_UNROLL for (int i = 0; i < kCount / 2; ++i) {
      shuffled[2 * i] = InterleaveLower(tag, rows[i], rows[i + kCount / 2]);
      shuffled[2 * i + 1] = InterleaveUpper(tag, rows[i], rows[i + kCount / 2]);
    }
    WEFTNN_UNROLL for (int i = 0; i < kCount; ++i) rows[i] = shuffled[i];
  }
  WEFTNN_UNROLL for (int i = 0; i < kCount; ++i) StoreU(rows[i], tag, to + i * to_stride);
}

/// The last squares overlap those before them.
template <typename T, typename D = std::conditional_t<sizeof(T) == 4, Tag<T>, FixedTag<T, kSide<T>>>>
HWY_INLINE void transpose(Matrix<T> from, Matrix<T> to, int64_t rows, int64_t columns) {
  constexpr int64_t kWidth = MaxLanes(D());
  if (rows < kSide<T> || columns < kSide<T>) return copy_elements(from, to, 0, rows, 0, columns);
  if constexpr (kWidth > kSide<T>) {
    if (columns < kWidth) return transpose<T, FixedTag<T, kSide<T>>>(from, to, rows, columns);
  }
  constexpr int64_t kBand = 64 / sizeof(T);  // a cache line of the source, used up before moving on
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t left = 0; left < columns; left += kWidth) {
      for (int64_t top = band; top < smaller(band + kBand, rows); top += kSide<T>) {
        const int64_t row = smaller(top, rows - kSide<T>);
        const int64_t column = smaller(left, columns - kWidth);
        transpose_squares(D(), from.at(row, column), opaque(from.column_stride), to.at(row, column), to.row_stride);
      }
    }
  }
}

// Images have three channels, too few for a square.

template <typename T>
HWY_INLINE void planes_to_pixels(Matrix<T> from, Matrix<T> to, int64_t pixels) {
  const Tag<T> tag;
  int64_t i = 0;
  for (; i + kLanesOf<T> <= pixels; i += kLanesOf<T>) {
    StoreInterleaved3(LoadU(tag, from.at(i, 0)), LoadU(tag, from.at(i, 1)), LoadU(tag, from.at(i, 2)), tag,
                      to.at(i, 0));
  }
  copy_elements(from, to, i, pixels, 0, 3);
}

template <typename T>
HWY_INLINE void pixels_to_planes(Matrix<T> from, Matrix<T> to, int64_t pixels) {
  const Tag<T> tag;
  int64_t i = 0;
  for (; i + kLanesOf<T> <= pixels; i += kLanesOf<T>) {
    Vector<T> planes[3];
    LoadInterleaved3(tag, from.at(0, i), planes[0], planes[1], planes[2]);
    WEFTNN_UNROLL for (int plane = 0; plane < 3; ++plane) StoreU(planes[plane], tag, to.at(plane, i));
  }
  copy_elements(from, to, 0, 3, i, pixels);
}

template <typename T>
void copy(const Copy& job) {
  const Matrix<T> from = {const_cast<std::byte*>(job.from), job.from_row_stride, job.from_column_stride};
  const Matrix<T> to = {job.to, job.to_row_stride, job.to_column_stride};
  const int64_t rows = job.rows;
  const int64_t columns = job.columns;
  if (to.column_stride != 1) return copy_elements(from, to, 0, rows, 0, columns);

  if (from.column_stride == 1) {
    for (int64_t row = 0; row < rows; ++row) {
      for_vectors<T>(columns, [&](int64_t i, const auto& access)
                                  WEFTNN_INLINE { access.store(access.load(from.at(row, 0) + i), to.at(row, 0) + i); });
    }
  } else if (from.column_stride == 0) {
    const Rows source = {from.data, from.row_stride * static_cast<int64_t>(sizeof(T))};
    find_splat(sizeof(T))(&source, {to.data, to.row_stride * static_cast<int64_t>(sizeof(T))}, rows, columns);
  } else if (from.row_stride != 1) {
    copy_elements(from, to, 0, rows, 0, columns);
  } else if (columns == 3 && to.row_stride == 3) {
    planes_to_pixels(from, to, rows);
  } else if (rows == 3 && from.column_stride == 3) {
    pixels_to_planes(from, to, columns);
  } else {
    transpose(from, to, rows, columns);
  }
}

}  // namespace

CopyKernel find_copy(int64_t element_bytes) {
  return with_size(element_bytes, []<typename T>(T) -> CopyKernel { return copy<T>; });
}

}  // namespace weft::cpu::WEFTNN_ISA
HWY_AFTER_NAMESPACE();
