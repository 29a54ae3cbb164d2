// Tensors as plain lists of wide numbers, and the orders in which operators visit them.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <vector>

#include "core/tensor.h"

namespace weft::reference {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Holds every value of every integer type, and any sum of them. Storing one keeps its low bits, which is to wrap.
__extension__ using Integer = __int128;

/// Calls `function` with a zero of the type in which `type` is computed.
template <typename Function>
void with_wide_type(DataType type, Function function) {
  is_float(type) ? function(double{}) : function(Integer{});
}

/// Only the low 64 bits of an integer product can reach a tensor, so the rest are dropped before they overflow.
inline Integer times(Integer a, Integer b) { return Integer{static_cast<uint64_t>(a) * static_cast<uint64_t>(b)}; }
inline double times(double a, double b) { return a * b; }

inline bool is_nan(double x) { return std::isnan(x); }
inline bool is_nan(Integer /*x*/) { return false; }

/// NaN if either side is.
template <typename T>
T lesser_of(T a, T b) {
  return a < b || is_nan(a) ? a : b;
}
template <typename T>
T greater_of(T a, T b) {
  return a > b || is_nan(a) ? a : b;
}
template <typename T>
T magnitude(T x) {
  return x > 0 ? x : 0 - x;  // unlike -x, this makes either zero positive
}

/// Positions in a tensor's memory, in elements.
using Offsets = Extents;

/// The offset of each element of a strided array, in row-major order.
Offsets strided_offsets(const Extents& extents, const Extents& strides);
/// The offsets that running through `axes` reaches, last axis fastest, while the other axes stay at 0.
Offsets offsets_along(const Extents& extents, const Axes& axes);
/// For each element of a tensor of extents `to`, the element of one of extents `from` that broadcasts to it.
Offsets broadcast_offsets(const Extents& from, const Extents& to);

/// T is double or Integer, whichever suits the tensor's type.
template <typename T>
std::vector<T> load(const Tensor& tensor, const Offsets& offsets);
template <typename T>
std::vector<T> load_broadcast(const Tensor& tensor, const Extents& to) {
  return load<T>(tensor, broadcast_offsets(tensor.extents(), to));
}
/// Every element, as if the tensor had been transposed by `permutation`.
template <typename T>
std::vector<T> load_transposed(const Tensor& tensor, const Axes& permutation) {
  return load<T>(tensor, offsets_along(tensor.extents(), permutation));
}
template <typename T>
std::vector<T> load(const Tensor& tensor) {
  return load_broadcast<T>(tensor, tensor.extents());
}

/// `number` as an element of a tensor of `type`.
template <typename T>
T load(Number number, DataType type) {
  return load<T>(Tensor::scalar(type, number)).front();
}

/// Rounds to the tensor's type.
inline void store(Tensor& tensor, int64_t offset, double value) { tensor.set(offset, value); }
/// Wraps to the tensor's type, which is an integer.
void store(Tensor& tensor, int64_t offset, Integer value);
/// Stores `values` in a row, from the offset `first`.
template <typename T>
void store_all(Tensor& tensor, const std::vector<T>& values, int64_t first = 0) {
  for (int64_t i = 0; i < std::ssize(values); ++i) store(tensor, first + i, values[i]);
}

/// Copies the element's bits, so that even a NaN's survive.
void copy_element(const Tensor& from, int64_t source, Tensor& to, int64_t target);
/// Fills `to` in order.
void copy_elements(const Tensor& from, const Offsets& sources, Tensor& to);

}  // namespace weft::reference
