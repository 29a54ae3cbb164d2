#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <array>
#include <memory>

#include "boundary.h"
#include "core/text.h"

namespace weft::python {
namespace {

int type_number(DataType type) {
  constexpr std::array<int, kDataTypes.size()> kNumbers = {NPY_FLOAT32, NPY_FLOAT16, NPY_INT32, NPY_UINT32,
                                                           NPY_INT64,   NPY_UINT64,  NPY_INT8,  NPY_UINT8};
  return kNumbers[static_cast<size_t>(type)];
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

}  // namespace

void import_numpy() {
  if (PyArray_ImportNumPyAPI() < 0) throw nb::python_error();
}

nb::object to_dtype(DataType type) {
  return adopt(reinterpret_cast<PyObject*>(PyArray_DescrFromType(type_number(type))));
}

nb::object to_array(const Tensor& tensor) {
  using Memory = std::shared_ptr<std::byte>;
  static_assert(sizeof(npy_intp) == sizeof(int64_t));
  nb::object array = adopt(PyArray_SimpleNewFromData(static_cast<int>(tensor.extents().size()),
                                                     reinterpret_cast<const npy_intp*>(tensor.extents().data()),
                                                     type_number(tensor.type()), tensor.data()));
  nb::capsule owner(new Memory(tensor.memory()), [](void* memory) noexcept { delete static_cast<Memory*>(memory); });
  if (PyArray_SetBaseObject(raw(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

std::optional<BorrowedTensor> borrow_array(nb::handle value, DataType type) {
  nb::object array = as_array(value);
  if (!array.is_valid()) return std::nullopt;
  const int found = PyArray_TYPE(raw(array));
  const int expected = found == NPY_BOOL && type == DataType::kUint8 ? NPY_BOOL : type_number(type);
  // Equivalent, since int64 is both C's long and its long long.
  if (found != expected && !(PyTypeNum_ISINTEGER(found) && PyArray_EquivTypenums(found, expected))) return std::nullopt;

  if (!PyArray_ISCARRAY_RO(raw(array))) {
    array = adopt(PyArray_FromArray(raw(array), PyArray_DescrFromType(expected), NPY_ARRAY_CARRAY_RO));
  }
  return BorrowedTensor{Tensor::borrow(type, extents_of(array), PyArray_DATA(raw(array))), array};
}

std::string describe_value(nb::handle value) {
  const nb::object array = as_array(value);
  if (!array.is_valid()) return text("a Python {}, not a NumPy array", class_name(value));
  return text("{}{}", from_str(array.attr("dtype").attr("name")), extents_of(array));
}

}  // namespace weft::python
