// How strings, errors and the GIL pass between C++ and Python.
#pragma once

#include <nanobind/nanobind.h>

#include <exception>
#include <string>
#include <string_view>

#include "core/error.h"

namespace weft::python {

namespace nb = nanobind;

/// Takes over the result of a C API call, or throws the error that it set.
nb::object adopt(PyObject* result);

/// A model's names need not be UTF-8. As in Python's file names, stray bytes become surrogates and come back unchanged.
nb::object to_str(std::string_view bytes);
std::string from_str(nb::handle str);

std::string class_name(nb::handle value);

/// The class weftnn.Error, or its subclass for `code` if there is one.
nb::handle error_type(ErrorCode code = ErrorCode::kInternal);

/// Throws the exception that is being handled again, as a weftnn.Error. KeyboardInterrupt and its like stay themselves.
[[noreturn]] void rethrow_as_error();

/// `Function`, failing only with weftnn.Error. A nanobind translator would see neither Python's own exceptions, such as
/// NumPy's MemoryError, nor only those of this module.
template <auto Function>
constexpr auto kGuarded = []<typename Result, typename... Args>(Result (*)(Args...)) {
  return [](Args... args) -> Result {
    try {
      return Function(args...);
    } catch (const std::exception&) {
      rethrow_as_error();
    }
  };
}(Function);

/// Lets other Python threads run for as long as it lives.
class GilRelease {
 public:
  GilRelease() = default;
  GilRelease(const GilRelease&) = delete;
  GilRelease& operator=(const GilRelease&) = delete;
  ~GilRelease();

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

template <typename Work>
auto without_gil(Work work) {
  const GilRelease release;
  return work();
}

}  // namespace weft::python
