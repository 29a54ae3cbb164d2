// weftnn.Size: a Dim that is not a constant.

#include <optional>

#include "arguments.h"
#include "classes.h"

namespace weft::python {
namespace {

Dim add(const Dim& a, const Dim& b) { return a + b; }
Dim subtract(const Dim& a, const Dim& b) { return a - b; }
Dim multiply(const Dim& a, const Dim& b) { return a * b; }
Dim divide(const Dim& a, const Dim& b) {
  if (b == 0) fail("can't divide the size {} by 0", a);
  return floor_div(a, b);
}

template <auto Operation, bool Reflected = false>
nb::object apply(const Dim& self, nb::handle value) {
  const bool is_size = nb::isinstance<Dim>(value);
  if (!is_size && !PyIndex_Check(value.ptr())) return nb::not_implemented();
  const Dim other = is_size ? nb::cast<Dim>(value) : parse_integer(value, "the other size");
  return to_size(Reflected ? Operation(other, self) : Operation(self, other));
}

nb::object negate(const Dim& size) { return to_size(-size); }

nb::object spell(const Dim& size) { return to_str(to_string(size)); }

/// A size equals its spelling, so that an operand's shape equals that of the graph's Port.
bool equals(const Dim& size, nb::handle other) {
  return nb::isinstance<Dim>(other) ? size == nb::cast<Dim>(other) : spell(size).equal(other);
}

}  // namespace

nb::object to_size(const Dim& size) {
  const std::optional<int64_t> constant = size.constant();
  return constant ? nb::cast(*constant) : nb::cast(size, nb::rv_policy::copy);
}

void define_size(nb::module_& module) {
  nb::class_<Dim>(module, "Size", "A size in an operand's shape that depends on named ones. It has + - * and //.")
      .def("__add__", kGuarded<apply<add>>)
      .def("__radd__", kGuarded<apply<add, true>>)
      .def("__sub__", kGuarded<apply<subtract>>)
      .def("__rsub__", kGuarded<apply<subtract, true>>)
      .def("__mul__", kGuarded<apply<multiply>>)
      .def("__rmul__", kGuarded<apply<multiply, true>>)
      .def("__floordiv__", kGuarded<apply<divide>>)
      .def("__rfloordiv__", kGuarded<apply<divide, true>>)
      .def("__neg__", kGuarded<negate>)
      .def("__eq__", kGuarded<equals>, nb::arg().none())
      .def("__hash__", [](const Dim& size) { return nb::hash(spell(size)); })
      .def("__repr__", kGuarded<spell>)
      .attr("__module__") = "weftnn";
}

}  // namespace weft::python
