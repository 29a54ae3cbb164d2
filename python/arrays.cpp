#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <memory>

#include "boundary.h"
#include "core/error.h"

namespace weft::python {
namespace {

int type_number(DataType type) {
  constexpr std::array<int, kDataTypes.size()> kNumbers = {NPY_FLOAT32, NPY_FLOAT16, NPY_INT32, NPY_UINT32,
                                                           NPY_INT64,   NPY_UINT64,  NPY_INT8,  NPY_UINT8};
  return kNumbers[static_cast<size_t>(unpacked(type))];
}

/// Whether NumPy's type `found` holds elements of `type`.
bool holds(int found, DataType type) {
  if (found == NPY_BOOL) return type == DataType::kUint8;
  // Equivalent, since int64 is both C's long and its long long.
  return found == type_number(type) || (PyTypeNum_ISINTEGER(found) && PyArray_EquivTypenums(found, type_number(type)));
}

std::optional<DataType> find_data_type(int type_number) {
  const auto* type = std::ranges::find_if(kDataTypes, [&](DataType type) { return holds(type_number, type); });
  return type == kDataTypes.end() ? std::nullopt : std::optional(*type);
}

PyArrayObject* raw(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

Extents extents_of(nb::handle array) {
  const npy_intp* first = PyArray_DIMS(raw(array));
  return {first, first + PyArray_NDIM(raw(array))};
}

/// A null object unless `value` is NumPy's.
nb::object as_array(nb::handle value) {
  if (PyArray_Check(value.ptr())) return nb::borrow(value);
  return PyArray_IsScalar(value.ptr(), Generic) ? adopt(PyArray_FromScalar(value.ptr(), nullptr)) : nb::object();
}

nb::object dense_array(nb::handle value, int type_number) {
  return adopt(PyArray_FromAny(value.ptr(), PyArray_DescrFromType(type_number), 0, 0, NPY_ARRAY_CARRAY_RO, nullptr));
}

bool fits(Number value, DataType type) {
  const Number held = value.rounded_to(type);
  if (is_float(type)) return std::isinf(held.as<double>()) == std::isinf(value.as<double>());
  // The second test is for platforms whose long double can't tell all 64-bit integers apart.
  return held.as<long double>() == value.as<long double>() && held.as<uint64_t>() == value.as<uint64_t>();
}

/// `value_at` gives each element in row-major order.
template <typename ValueAt>
Tensor convert(DataType type, Extents extents, ValueAt value_at) {
  Tensor result(type, std::move(extents));
  for (int64_t i = 0; i < result.size(); ++i) {
    const Number value = value_at(i);
    if (!fits(value, type)) fail("{} does not fit the data type {}", value, type);
    result.set(i, value);
  }
  return result;
}

Tensor convert(DataType type, const Tensor& source) {
  return convert(type, source.extents(), [&](int64_t i) { return source.at(i); });
}

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object to_dtype(DataType type, bool as_bool) {
  return adopt(reinterpret_cast<PyObject*>(PyArray_DescrFromType(as_bool ? NPY_BOOL : type_number(type))));
}

DataType parse_data_type(nb::handle value, std::string_view subject) {
  for (const DataType type : kPackedTypes) {
    if (nb::isinstance<nb::str>(value) && from_str(value) == to_string(type)) return type;
  }
  PyArray_Descr* dtype = nullptr;
  if (PyArray_DescrConverter2(value.ptr(), &dtype) == NPY_FAIL) PyErr_Clear();
  const nb::object owner = nb::steal(reinterpret_cast<PyObject*>(dtype));
  if (const std::optional<DataType> type = dtype != nullptr ? find_data_type(dtype->type_num) : std::nullopt) {
    return *type;
  }
  fail("{} is {}, but must be one of {}, {}", subject, from_str(nb::repr(value)), join(kDataTypes), join(kPackedTypes));
}

nb::object to_array(const Tensor& tensor, bool as_bool) {
  if (is_packed(tensor.type())) return to_array(convert(unpacked(tensor.type()), tensor));
  using Memory = std::shared_ptr<std::byte>;
  static_assert(sizeof(npy_intp) == sizeof(int64_t));
  nb::object array = adopt(PyArray_SimpleNewFromData(static_cast<int>(tensor.extents().size()),
                                                     reinterpret_cast<const npy_intp*>(tensor.extents().data()),
                                                     as_bool ? NPY_BOOL : type_number(tensor.type()), tensor.data()));
  nb::capsule owner(new Memory(tensor.memory()), [](void* memory) noexcept { delete static_cast<Memory*>(memory); });
  if (PyArray_SetBaseObject(raw(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

std::optional<BorrowedTensor> borrow_array(nb::handle value, DataType type) {
  nb::object array = as_array(value);
  if (!array.is_valid() || !holds(PyArray_TYPE(raw(array)), type)) return std::nullopt;
  if (!PyArray_ISCARRAY_RO(raw(array))) array = dense_array(array, type_number(type));
  Tensor tensor = Tensor::borrow(unpacked(type), extents_of(array), PyArray_DATA(raw(array)));
  return BorrowedTensor{is_packed(type) ? convert(type, tensor) : std::move(tensor), std::move(array)};
}

BorrowedTensor borrow_any_array(nb::handle value, std::string_view subject) {
  for (const DataType type : kDataTypes) {
    if (std::optional<BorrowedTensor> array = borrow_array(value, type)) return std::move(*array);
  }
  fail("{} is {}, but must be an array of one of {}", subject, describe_value(value), join(kDataTypes));
}

BorrowedTensor convert_array(nb::handle value, DataType type) {
  if (std::optional<BorrowedTensor> array = borrow_array(value, type)) return std::move(*array);
  if (PyArray_Check(value.ptr()) && PyArray_TYPE(raw(value)) == NPY_FLOAT64) {
    const nb::object array = dense_array(value, NPY_FLOAT64);
    const auto* values = static_cast<const double*>(PyArray_DATA(raw(array)));
    return {convert(type, extents_of(array), [&](int64_t i) { return values[i]; }), {}};
  }
  if (PyArray_Check(value.ptr()) && find_data_type(PyArray_TYPE(raw(value)))) {
    return {convert(type, borrow_any_array(value, "the data").tensor), {}};
  }

  // As objects, since NumPy would turn a list of large and small integers into floats.
  const nb::object array = dense_array(value, NPY_OBJECT);
  const auto* items = static_cast<PyObject* const*>(PyArray_DATA(raw(array)));
  const auto number_at = [&](int64_t i) {
    if (const std::optional<Number> number = parse_number(items[i])) return *number;
    fail("the data must hold numbers, in lists of equal lengths, but holds a {}", class_name(items[i]));
  };
  return {convert(type, extents_of(array), number_at), {}};
}

bool is_shareable(nb::handle value) { return PyArray_Check(value.ptr()) && PyArray_ISCARRAY(raw(value)); }

std::optional<Number> parse_number(nb::handle value) {
  const nb::object item = PyArray_CheckScalar(value.ptr()) ? value.attr("item")() : nb::borrow(value);
  if (PyFloat_Check(item.ptr())) return PyFloat_AsDouble(item.ptr());
  if (!PyLong_Check(item.ptr())) return std::nullopt;
  const nb::object integer = adopt(PyNumber_Long(item.ptr()));
  if (int64_t number = 0; nb::try_cast(integer, number)) return number;
  if (uint64_t number = 0; nb::try_cast(integer, number)) return number;
  // Rounding must not bring it back into the range of a 64-bit integer.
  const double rounded = PyFloat_AsDouble(adopt(PyNumber_Float(integer.ptr())).ptr());
  return rounded == -0x1p63 || rounded == 0x1p64 ? std::nextafter(rounded, 2 * rounded) : rounded;
}

std::string describe_value(nb::handle value) {
  const nb::object array = as_array(value);
  if (!array.is_valid()) return text("a Python {}, not a NumPy array", class_name(value));
  return text("{}{}", from_str(array.attr("dtype").attr("name")), extents_of(array));
}

}  // namespace weft::python
