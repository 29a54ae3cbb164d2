// Tensors to and from NumPy, through its C API, which costs a fraction of a trip through the buffer protocol or DLPack.
#pragma once

#include <nanobind/nanobind.h>

#include <optional>
#include <string>

#include "core/tensor.h"

namespace weft::python {

namespace nb = nanobind;

/// Call once, before the rest.
void import_numpy();

nb::object to_dtype(DataType type);

/// An array that shares the tensor's memory and keeps it alive.
nb::object to_array(const Tensor& tensor);

/// The elements of a NumPy array or scalar, which stay valid for as long as `owner` lives.
struct BorrowedTensor {
  Tensor tensor;
  nb::object owner;
};

/// Nothing unless `value` holds elements of `type`; bool counts as uint8. They are copied only if they are not already
/// dense, aligned and in the machine's byte order.
std::optional<BorrowedTensor> borrow_array(nb::handle value, DataType type);

/// For messages, as in "float64[2, 3]" or "a Python list, not a NumPy array".
std::string describe_value(nb::handle value);

}  // namespace weft::python
