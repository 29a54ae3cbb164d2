#include "arguments.h"

namespace weft::python {

void refuse(nb::handle value, std::string_view subject, std::string_view allowed) {
  const nb::object brief = nb::module_::import_("reprlib").attr("repr")(value);
  fail("{} is {}, but must be {}", subject, from_str(brief), allowed);
}

std::string parse_string(nb::handle value, std::string_view subject) {
  if (!nb::isinstance<nb::str>(value)) fail("{} must be a str, not {}", subject, class_name(value));
  return from_str(value);
}

std::filesystem::path parse_path(nb::handle value) {
  PyObject* bytes = nullptr;
  if (PyUnicode_FSConverter(value.ptr(), static_cast<void*>(&bytes)) == 0) throw nb::python_error();
  return nb::steal<nb::bytes>(bytes).c_str();
}

bool is_flag(nb::handle value) {
  return nb::isinstance<nb::bool_>(value) || nb::isinstance(value, nb::module_::import_("numpy").attr("bool_"));
}

bool parse_flag(nb::handle value, std::string_view subject) {
  if (!is_flag(value)) refuse(value, subject, "True or False");
  return static_cast<bool>(nb::bool_(value));
}

int64_t parse_integer(nb::handle value, std::string_view subject) {
  int64_t integer = 0;
  if (!PyIndex_Check(value.ptr()) || !nb::try_cast(adopt(PyNumber_Index(value.ptr())), integer)) {
    refuse(value, subject, "a 64-bit integer");
  }
  return integer;
}

bool is_list(nb::handle value) {
  if (!PySequence_Check(value.ptr()) || nb::isinstance<nb::str>(value)) return false;
  // An array of rank 0 claims to be a sequence, but has no length.
  return !nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0));
}

nb::dict parse_dict(nb::handle value, std::string_view subject, std::string_view values) {
  if (nb::isinstance<nb::dict>(value)) return nb::borrow<nb::dict>(value);
  if (!nb::hasattr(value, "keys")) {
    fail("{} must be a dict from names to {}, not {}", subject, values, class_name(value));
  }
  nb::dict copy;
  copy.update(value);
  return copy;
}

bool is_bytes(nb::handle value) {
  return PyBytes_Check(value.ptr()) || PyByteArray_Check(value.ptr()) || PyMemoryView_Check(value.ptr());
}

BorrowedTensor borrow_bytes(nb::handle value) {
  return borrow_any_array(nb::module_::import_("numpy").attr("frombuffer")(value, "uint8"), "data");
}

ConstantData parse_constant(nb::handle data, nb::handle dtype, nb::handle shape) {
  if (is_bytes(data)) return {parse_data_type(dtype, "dtype"), parse_extents(shape, "shape"), borrow_bytes(data)};
  const BorrowedTensor array = dtype.is_none() ? borrow_any_array(data, "without a dtype, data")
                                               : convert_array(data, parse_data_type(dtype, "dtype"));
  const Tensor& tensor = array.tensor;
  const Extents extents = shape.is_none() ? tensor.extents() : parse_extents(shape, "shape");
  if (element_count(extents) != tensor.size())
    fail("data of shape {} can't fill the shape {}", tensor.extents(), extents);
  return {tensor.type(), extents, array};
}

}  // namespace weft::python
