// What weftnn.GraphBuilder and weftnn.Operand wrap. Every operator goes through `call`, guided by its table entry.

#include <algorithm>
#include <functional>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "api/graph_builder.h"
#include "arguments.h"
#include "arrays.h"
#include "classes.h"
#include "formats/model_file.h"
#include "ops/call.h"

namespace weft::python {
namespace {

struct PythonBuilder {
  nb::object context;
  GraphBuilder builder;
  Bindings names{};  ///< The inputs' named sizes, each as 0.
};

void construct_builder(PythonBuilder* self, nb::handle context) {
  const PythonContext& parsed = parse_object<PythonContext>(context, "context", "a Context or None");
  new (self) PythonBuilder{nb::borrow(context), GraphBuilder(parsed.context)};
}

Dimension parse_dimension(nb::handle value, std::string_view subject) {
  if (nb::isinstance<nb::tuple>(value) && nb::len(value) == 2) {
    const int64_t bound = parse_integer(value[1], text("the bound of {}", subject));
    if (bound < 1) refuse(value[1], text("the bound of {}", subject), "positive");
    return {.name = parse_string(value[0], text("the name of {}", subject)), .max_size = bound};
  }
  if (nb::isinstance<nb::str>(value) && nb::len(value) > 0) return {.name = from_str(value)};
  if (nb::isinstance<Dim>(value) && nb::cast<Dim>(value).name() != nullptr) return {.name = from_str(nb::str(value))};
  if (!PyIndex_Check(value.ptr())) refuse(value, subject, "an int, a name, or a pair of a name and a bound");
  return {.size = parse_integer(value, subject)};
}

Operand input(PythonBuilder& self, nb::handle name, nb::handle dtype, nb::handle shape) {
  Operand operand = self.builder.input(parse_string(name, "an input's name"), parse_data_type(dtype, "dtype"),
                                       parse_list(shape, "shape", parse_dimension));
  for (const Dim& size : operand.descriptor.shape) {
    if (size.name() != nullptr) self.names.emplace_back(*size.name(), 0);
  }
  return operand;
}

Operand constant(PythonBuilder& self, nb::handle data, nb::handle dtype, nb::handle shape) {
  if (nb::isinstance<PythonTensor>(data)) {
    if (!dtype.is_none() || !shape.is_none()) fail("a constant from a Tensor takes no dtype or shape");
    return self.builder.constant(nb::cast<PythonTensor&>(data).tensor);
  }
  const ConstantData parsed = parse_constant(data, dtype, shape);
  return self.builder.constant(parsed.type, parsed.extents, bytes_of(parsed.source.tensor));
}

Dim parse_builder_size(PythonBuilder& self, nb::handle value, std::string_view subject) {
  if (nb::isinstance<nb::str>(value)) return self.builder.named_size(from_str(value));
  if (!nb::isinstance<Dim>(value)) return parse_integer(value, subject);
  const Dim& size = nb::cast<const Dim&>(value);
  std::ignore = size.evaluate(self.names);  // throws if it depends on a name that only another builder has
  return size;
}

/// By the value's own type. Whether that suits the option is left to the builder.
OptionValue parse_option(PythonBuilder& self, const OptionSpec& spec, nb::handle value) {
  const auto parse_size = std::bind_front(parse_builder_size, std::ref(self));
  const auto parse_real = [](nb::handle real, std::string_view subject) {
    const std::optional<Number> number = parse_number(real);
    if (!number) refuse(real, subject, "a number");
    return number->as<double>();
  };
  using enum OptionKind;
  if (spec.kind == kDataType) return parse_data_type(value, spec.name);
  if (is_flag(value)) return parse_flag(value, spec.name);
  if (const std::optional<Number> number = parse_number(value)) return *number;
  if (spec.kind == kSize) return Shape{parse_size(value, spec.name)};
  if (nb::isinstance<nb::str>(value)) return from_str(value);
  if (!is_list(value)) refuse(value, spec.name, "a bool, a number, a str or a list");
  if (spec.kind == kFloats) return parse_list(value, spec.name, parse_real);
  if (spec.kind == kChoices) return parse_list(value, spec.name, parse_string);
  return parse_list(value, spec.name, parse_size);
}

/// The operands of one call, with arrays and numbers made into constants.
class CallOperands {
 public:
  CallOperands(GraphBuilder& builder, const Operator& op, nb::handle list) : builder_(builder), op_(op) {
    if (!is_list(list)) refuse(list, "the list of operands", "a list");
    const nb::tuple values(list);
    operands_.resize(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      if (!values[i].is_none() && !is_untyped(values[i])) operands_[i] = typed_operand(i, values[i]);
    }
    for (size_t i = 0; i < values.size(); ++i) {
      if (is_untyped(values[i])) operands_[i] = copy(convert_array(values[i], type_beside(i)).tensor);
    }
  }

  [[nodiscard]] std::vector<const Operand*> pointers() const {
    std::vector<const Operand*> result;
    for (const std::optional<Operand>& operand : operands_) result.push_back(operand ? &*operand : nullptr);
    return result;
  }

 private:
  /// NumPy's float64 scalars are Python floats, so `x / np.sqrt(2)` works.
  static bool is_untyped(nb::handle value) { return PyFloat_Check(value.ptr()) || PyLong_Check(value.ptr()); }

  /// The items of a sequence share one.
  [[nodiscard]] const OperandSpec& spec(size_t index) const {
    return op_.operands[std::min(index, op_.operands.size() - 1)];
  }

  /// Operands that must have one type give the same name.
  [[nodiscard]] std::string_view type_group(size_t index) const {
    return spec(index).same_type_as.empty() ? spec(index).name : spec(index).same_type_as;
  }

  [[nodiscard]] DataType type_beside(size_t index) const {
    for (size_t i = 0; i < operands_.size(); ++i) {
      const std::optional<Operand>& other = operands_[i];
      if (other && type_group(i) == type_group(index)) return other->descriptor.type;
    }
    fail("{} is a Python number, and no other operand gives it a data type; pass a NumPy scalar", spec(index).name);
  }

  Operand typed_operand(size_t index, nb::handle value) {
    if (nb::isinstance<Operand>(value)) return nb::cast<Operand>(value);
    return copy(borrow_any_array(value, text("{} is not an operand. It", spec(index).name)).tensor);
  }

  Operand copy(const Tensor& tensor) { return builder_.constant(tensor.type(), tensor.extents(), bytes_of(tensor)); }

  GraphBuilder& builder_;
  const Operator& op_;
  std::vector<std::optional<Operand>> operands_;
};

/// `operands` and `options` are in the table's order, with None for those that are left out.
nb::tuple call(PythonBuilder& self, nb::handle name, nb::handle operands, nb::handle options, nb::handle label) {
  const Operator* op = find_operator(from_str(name));
  ensure(op != nullptr && nb::len(options) == op->options.size(), "the Python methods match the operator table");
  const Call site{op, parse_string(label, "label"), {}};
  std::optional<CallOperands> parsed;
  Options given;
  try {
    parsed.emplace(self.builder, *op, operands);
    for (size_t i = 0; i < op->options.size(); ++i) {
      const OptionSpec& spec = op->options[i];
      const nb::object value = options[i];
      if (!value.is_none()) given.emplace_back(spec.name, parse_option(self, spec, value));
    }
  } catch (const Error& error) {
    throw error.within(site.place());
  }
  return to_tuple(self.builder.call(op->name, parsed->pointers(), given, site.label),
                  [](const Operand& result) { return nb::cast(result, nb::rv_policy::copy); });
}

NamedOperands parse_outputs(const nb::dict& outputs) {
  NamedOperands named;
  for (const auto [key, value] : outputs) {
    const std::string name = parse_string(key, "an output's name");
    named.emplace_back(name, &parse_object<Operand>(value, text("output {}", quote(name)), "an Operand"));
  }
  return named;
}

SaveOptions parse_save_options(nb::handle max_size) {
  if (max_size.is_none()) return {};
  const int64_t bound = parse_integer(max_size, "max_size");
  if (bound < 1) refuse(max_size, "max_size", "positive");
  return {.max_size = bound};
}

nb::tuple save(PythonBuilder& self, const nb::dict& outputs, nb::handle path, nb::handle max_size) {
  const Graph graph = self.builder.snapshot(parse_outputs(outputs));
  const std::filesystem::path file = parse_path(path);
  const SaveOptions options = parse_save_options(max_size);
  return to_tuple(without_gil([&] { return save_model(graph, file, options); }).renamed, [](const Renaming& port) {
    return nb::make_tuple(to_str(port.role), to_str(port.from), to_str(port.to));
  });
}

nb::object to_webnn_text(PythonBuilder& self, const nb::dict& outputs, nb::handle max_size) {
  return to_str(webnn_text(self.builder.snapshot(parse_outputs(outputs)), parse_save_options(max_size)));
}

PythonGraph build(PythonBuilder& self, const nb::dict& outputs) {
  Graph graph = self.builder.finish(parse_outputs(outputs));  // under the GIL, which is all that guards the builder
  return {self.context, without_gil([&] { return self.builder.context()->compile(std::move(graph)); })};
}

}  // namespace

void define_builder(nb::module_& module) {
  const auto any = nb::arg().none();
  nb::class_<Operand>(module, "Operand")
      .def_prop_ro("dtype", [](const Operand& self) { return to_dtype(self.descriptor.type); })
      .def_prop_ro("data_type", [](const Operand& self) { return to_str(to_string(self.descriptor.type)); })
      .def_prop_ro("shape", [](const Operand& self) { return to_tuple(self.descriptor.shape, to_size); })
      .def("__repr__", [](const Operand& self) { return to_str(text("<weftnn.Operand {}>", self.descriptor)); });

  nb::class_<PythonBuilder>(module, "Builder")
      .def("__init__", kGuarded<construct_builder>, any)
      .def("input", kGuarded<input>, any, any, any)
      .def("constant", kGuarded<constant>, any, any, any)
      .def("call", kGuarded<call>, any, any, any, any)
      .def("save", kGuarded<save>, any, any, any)
      .def("webnn_text", kGuarded<to_webnn_text>, any, any)
      .def("build", kGuarded<build>, any);
}

}  // namespace weft::python
