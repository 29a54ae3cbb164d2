// Tensors to and from NumPy, through its C API, which costs a fraction of a trip through the buffer protocol or DLPack.
//
// NumPy has no 4-bit types, so their values come and go as int8 and uint8.
#pragma once

#include <nanobind/nanobind.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/tensor.h"

namespace weft::python {

namespace nb = nanobind;

/// Call once, before the rest.
void import_numpy();

nb::object to_dtype(DataType type, bool as_bool = false);
/// From WebNN's name, or from anything that `numpy.dtype` takes.
DataType parse_data_type(nb::handle value, std::string_view subject);

/// An array that shares the tensor's memory and keeps it alive, unless the type is packed.
nb::object to_array(const Tensor& tensor, bool as_bool = false);

/// The elements of a NumPy array or scalar, which stay valid for as long as `owner` lives.
struct BorrowedTensor {
  Tensor tensor;
  nb::object owner;
};

/// Nothing unless `value` holds elements of `type`; bool counts as uint8. They are copied only if they are not already
/// dense, aligned and in the machine's byte order.
std::optional<BorrowedTensor> borrow_array(nb::handle value, DataType type);
/// The same, for an array that brings its own type.
BorrowedTensor borrow_any_array(nb::handle value, std::string_view subject);
/// An array, a number or nested lists of numbers, converted to `type`. Floats are rounded. Throws if a value would
/// change in any other way.
BorrowedTensor convert_array(nb::handle value, DataType type);

/// Whether the memory of `value` can be both read and written in place.
bool is_shareable(nb::handle value);

/// A Python or NumPy number. Integers of up to 64 bits stay exact.
std::optional<Number> parse_number(nb::handle value);

inline std::span<std::byte> bytes_of(const Tensor& tensor) {
  return {tensor.data(), static_cast<size_t>(tensor.byte_size())};
}

/// For messages, as in "float64[2, 3]" or "a Python list, not a NumPy array".
std::string describe_value(nb::handle value);

}  // namespace weft::python
