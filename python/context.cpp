// weftnn.Context and weftnn.Tensor.

#include <filesystem>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "api/limits.h"
#include "arguments.h"
#include "arrays.h"
#include "classes.h"

namespace weft::python {
namespace {

template <typename Enum>
Enum parse_choice(nb::handle value, std::string_view subject, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, parse_string(value, subject));
  if (found == choices.end()) refuse(value, subject, "one of " + join(choices));
  return static_cast<Enum>(found - choices.begin());
}

int parse_count(nb::handle value, std::string_view subject, int least) {
  const int64_t count = parse_integer(value, subject);
  constexpr int kMost = std::numeric_limits<int>::max();
  if (count < least || count > kMost) refuse(value, subject, text("from {} to {}", least, kMost));
  return static_cast<int>(count);
}

void construct_context(PythonContext* self, nb::handle power_preference, nb::handle accelerated, nb::handle backend,
                       nb::handle device, nb::handle device_index, nb::handle threads, nb::handle precision,
                       nb::handle cache_dir, nb::handle require_cache) {
  new (self) PythonContext{Context::create({
      .power_preference = parse_choice<PowerPreference>(power_preference, "power_preference",
                                                        {"default", "high-performance", "low-power"}),
      .accelerated = parse_flag(accelerated, "accelerated"),
      .backend = backend.is_none() ? "" : parse_string(backend, "backend"),
      .device = parse_choice<DeviceType>(device, "device", {"any", "cpu", "gpu", "npu"}),
      .device_index = parse_count(device_index, "device_index", 0),
      .threads = threads.is_none() ? 0 : parse_count(threads, "threads", 1),
      .precision = parse_choice<Precision>(precision, "precision", {"default", "reduced"}),
      .cache_dir = cache_dir.is_none() ? "" : parse_path(cache_dir),
      .require_cache = parse_flag(require_cache, "require_cache"),
  })};
}

PythonGraph load(const PythonContext& self, nb::handle model) {
  if (is_bytes(model)) {
    const BorrowedTensor contents = borrow_bytes(model);
    return {nb::find(self), without_gil([&] { return self.context->load(bytes_of(contents.tensor)); })};
  }
  const std::filesystem::path path = parse_path(model);
  return {nb::find(self), without_gil([&] { return self.context->load(path); })};
}

PythonTensor create_tensor(const PythonContext& self, nb::handle dtype, nb::handle shape, nb::handle readable,
                           nb::handle writable, nb::handle allow_empty) {
  return {self.context->create_tensor({parse_data_type(dtype, "dtype"), parse_extents(shape, "shape"),
                                       parse_flag(readable, "readable"), parse_flag(writable, "writable"),
                                       parse_flag(allow_empty, "allow_empty")})};
}

PythonTensor import_tensor(const PythonContext& self, nb::handle array, nb::handle allow_empty) {
  const auto [tensor, owner] = borrow_any_array(array, "array");
  if (!is_shareable(array)) fail("array must be C-contiguous, aligned, writeable and in the machine's byte order");
  const TensorDescriptor descriptor{tensor.type(), tensor.extents(), true, true,
                                    parse_flag(allow_empty, "allow_empty")};
  return {self.context->import_tensor(descriptor, tensor.memory(), tensor.byte_size()), owner};
}

PythonTensor create_constant_tensor(const PythonContext& self, nb::handle data, nb::handle dtype, nb::handle shape) {
  const ConstantData constant = parse_constant(data, dtype, shape);
  return {self.context->create_constant_tensor(constant.type, constant.extents, bytes_of(constant.source.tensor))};
}

const ContextTensor& parse_tensor(nb::handle value) {
  return *parse_object<PythonTensor>(value, "tensor", "a Tensor").tensor;
}

void write_tensor(const PythonContext& self, nb::handle target, nb::handle data) {
  const ContextTensor& tensor = parse_tensor(target);
  const TensorDescriptor& expected = tensor.descriptor();
  const bool raw = is_bytes(data);
  const std::optional<BorrowedTensor> array = raw ? borrow_bytes(data) : borrow_array(data, expected.type);
  if (!array || (!raw && array->tensor.extents() != expected.extents)) {
    fail("data is {}, but the tensor is {}{}", describe_value(data), expected.type, expected.extents);
  }
  without_gil([&] { self.context->write_tensor(tensor, bytes_of(array->tensor)); });
}

nb::object read_tensor(const PythonContext& self, nb::handle source) {
  const ContextTensor& tensor = parse_tensor(source);
  const Tensor result(tensor.descriptor().type, tensor.descriptor().extents);
  without_gil([&] { self.context->read_tensor(tensor, bytes_of(result)); });
  return to_array(result);
}

/// A dict of tensors. It holds on to them, since another thread may empty the dict during a dispatch.
class NamedTensors {
 public:
  NamedTensors(nb::handle value, std::string_view subject) {
    const nb::dict tensors = parse_dict(value, subject, "tensors");
    names_.reserve(tensors.size());  // so that views of them stay valid
    for (const auto [name, tensor] : tensors) {
      names_.push_back(parse_string(name, "a tensor's name"));
      if (!nb::isinstance<PythonTensor>(tensor))
        refuse(tensor, text("{}[{}]", subject, quote(names_.back())), "a Tensor");
      arguments_.push_back({names_.back(), &parse_tensor(tensor)});
      owners_.push_back(nb::borrow(tensor));
    }
  }

  [[nodiscard]] std::span<const TensorArgument> arguments() const { return arguments_; }

 private:
  std::vector<std::string> names_;
  std::vector<TensorArgument> arguments_;
  std::vector<nb::object> owners_;
};

void dispatch(const PythonContext& self, nb::handle graph, nb::handle inputs, nb::handle outputs) {
  const ContextGraph& compiled = *parse_object<PythonGraph>(graph, "graph", "a Graph").graph;
  const NamedTensors sources(inputs, "inputs");
  const NamedTensors targets(outputs, "outputs");
  without_gil([&] { self.context->dispatch(compiled, sources.arguments(), targets.arguments()); });
}

nb::dict to_dict(const TensorLimits& limits) {
  nb::dict ranks;
  ranks["min"] = limits.ranks.min;
  ranks["max"] = limits.ranks.max;
  nb::dict result;
  result["dataTypes"] = nb::list(to_tuple(limits.types, [](DataType type) { return to_str(to_string(type)); }));
  result["rankRange"] = ranks;
  return result;
}

nb::dict op_support_limits(const PythonContext& /*self*/) {
  const SupportLimits& limits = support_limits();
  nb::dict result;
  result["preferredInputLayout"] = to_str(limits.preferred_input_layout);
  result["maxTensorByteLength"] = limits.max_tensor_byte_length;
  result["input"] = to_dict(limits.input);
  result["constant"] = to_dict(limits.constant);
  result["output"] = to_dict(limits.output);
  for (const OperatorLimits& op : limits.operators) {
    nb::dict tensors;
    for (const TensorLimits& tensor : op.tensors) tensors[to_str(tensor.name)] = to_dict(tensor);
    result[to_str(op.name)] = tensors;
  }
  return result;
}

void define_tensor(nb::module_& module) {
  using Self = const PythonTensor&;
  nb::class_<PythonTensor>(module, "Tensor", "Memory that a Context's graphs read and write: WebNN's MLTensor.")
      .def_prop_ro("dtype", [](Self self) { return to_dtype(self.tensor->descriptor().type); })
      .def_prop_ro("data_type", [](Self self) { return to_str(to_string(self.tensor->descriptor().type)); })
      .def_prop_ro("shape", [](Self self) { return to_tuple(self.tensor->descriptor().extents); })
      .def_prop_ro("readable", [](Self self) { return self.tensor->descriptor().readable; })
      .def_prop_ro("writable", [](Self self) { return self.tensor->descriptor().writable; })
      .def_prop_ro("constant", [](Self self) { return self.tensor->constant(); })
      .def(
          "destroy", [](Self self) { self.tensor->destroy(); }, "Frees the tensor's memory now.")
      .def("__repr__",
           [](Self self) {
             const TensorDescriptor& descriptor = self.tensor->descriptor();
             return to_str(text("<weftnn.Tensor {}{}>", descriptor.type, descriptor.extents));
           })
      .attr("__module__") = "weftnn";
}

}  // namespace

void define_context(nb::module_& module) {
  using namespace nb::literals;
  using Self = const PythonContext&;
  define_tensor(module);
  nb::class_<PythonContext>(module, "Context", "A back end and its threads: WebNN's MLContext.")
      .def("__init__", kGuarded<construct_context>, nb::kw_only(), "power_preference"_a.none() = "default",
           "accelerated"_a.none() = true, "backend"_a = nb::none(), "device"_a.none() = "any",
           "device_index"_a.none() = 0, "threads"_a = nb::none(), "precision"_a.none() = "default",
           "cache_dir"_a = nb::none(), "require_cache"_a.none() = false)
      .def_prop_ro(
          "accelerated", [](Self self) { return self.context->accelerated(); },
          "As it was asked for. `repr` says what was chosen.")
      .def("load", kGuarded<load>, "model"_a.none(),
           "Compiles an ONNX, .webnn or JSON model, from its path or its bytes.")
      .def("create_tensor", kGuarded<create_tensor>, "dtype"_a.none(), "shape"_a.none(), nb::kw_only(),
           "readable"_a.none() = false, "writable"_a.none() = false, "allow_empty"_a.none() = false,
           "A tensor of zeros. read_tensor needs it to be `readable`, and write_tensor `writable`.")
      .def("import_tensor", kGuarded<import_tensor>, "array"_a.none(), nb::kw_only(), "allow_empty"_a.none() = false,
           "A readable and writable tensor that shares the array's memory.")
      .def("create_constant_tensor", kGuarded<create_constant_tensor>, "data"_a.none(), "dtype"_a = nb::none(),
           "shape"_a = nb::none(), "A copy of `data` that graphs can share. The arguments are GraphBuilder.constant's.")
      .def("write_tensor", kGuarded<write_tensor>, "tensor"_a.none(), "data"_a.none(),
           "Copies in an array of the tensor's type and shape, or its bytes.")
      .def("read_tensor", kGuarded<read_tensor>, "tensor"_a.none(), "A copy of the tensor, as an array.")
      .def("dispatch", kGuarded<dispatch>, "graph"_a.none(), "inputs"_a.none(), "outputs"_a.none(),
           "Runs a graph on dicts of tensors, and returns when the outputs are written.")
      .def("op_support_limits", kGuarded<op_support_limits>,
           "The types and ranks that each operator takes: WebNN's MLOpSupportLimits, under its own names.")
      .def(
          "destroy", [](Self self) { self.context->destroy(); }, "Destroys the context, its graphs and its tensors.")
      .def("__repr__",
           [](Self self) { return to_str(text("<weftnn.Context on {}>", self.context->backend_description())); })
      .attr("__module__") = "weftnn";
}

}  // namespace weft::python
