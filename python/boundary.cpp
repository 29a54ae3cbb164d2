#include "boundary.h"

#include <unistd.h>

#include <new>

namespace weft::python {

nb::object adopt(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::object to_str(std::string_view bytes) {
  return adopt(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "surrogateescape"));
}

std::string from_str(nb::handle str) {
  const nb::object bytes = adopt(PyUnicode_AsEncodedString(str.ptr(), "utf-8", "surrogateescape"));
  return {PyBytes_AsString(bytes.ptr()), static_cast<size_t>(PyBytes_Size(bytes.ptr()))};
}

std::string class_name(nb::handle value) { return from_str(value.type().attr("__name__")); }

nb::handle error_type() {
  static const nb::handle type =
      adopt(PyErr_NewExceptionWithDoc("weftnn.Error", "Any failure of weftnn.", nullptr, nullptr)).release();
  return type;
}

void rethrow_as_error() {
  try {
    throw;
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    if (error.matches(PyExc_MemoryError)) nb::raise_from(error, error_type(), "out of memory");
    const nb::str message(error.value());
    nb::raise_from(error, error_type(), "%U", message.ptr());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(error_type().ptr(), "out of memory");
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    const nb::object printable = adopt(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
    PyErr_SetObject(error_type().ptr(), printable.ptr());
  }
  throw nb::python_error();
}

GilRelease::~GilRelease() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // While the interpreter exits, Python before 3.14 ends a daemon thread here by unwinding its stack, which would
    // abort the process. Wait for the exit instead, as later versions do.
    while (true) pause();
  }
}

}  // namespace weft::python
