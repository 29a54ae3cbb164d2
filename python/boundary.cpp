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

nb::handle error_type(ErrorCode code) {
  const auto define = [](const char* name, const char* doc, nb::handle bases) {
    return adopt(PyErr_NewExceptionWithDoc(name, doc, bases.ptr(), nullptr)).release();
  };
  static const nb::handle any = define("weftnn.Error", "Any failure of weftnn.", PyExc_Exception);
  static const nb::handle argument = define("weftnn.InvalidArgumentError", "A call broke the API's rules.",
                                            nb::make_tuple(any, nb::handle(PyExc_TypeError)));
  static const nb::handle state =
      define("weftnn.InvalidStateError", "An object is destroyed, or a builder has built its graph.", any);
  if (code == ErrorCode::kInvalidArgument) return argument;
  return code == ErrorCode::kInvalidState ? state : any;
}

void rethrow_as_error() {
  try {
    throw;
  } catch (nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    if (error.matches(PyExc_MemoryError)) nb::raise_from(error, error_type(), "out of memory");
    const nb::str message(error.value());
    const ErrorCode code = error.matches(PyExc_TypeError) ? ErrorCode::kInvalidArgument : ErrorCode::kInternal;
    nb::raise_from(error, error_type(code), "%U", message.ptr());
  } catch (const std::bad_alloc&) {
    PyErr_SetString(error_type().ptr(), "out of memory");
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    const nb::object printable = adopt(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "backslashreplace"));
    const auto* ours = dynamic_cast<const Error*>(&error);
    PyErr_SetObject(error_type(ours != nullptr ? ours->code() : ErrorCode::kInternal).ptr(), printable.ptr());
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
