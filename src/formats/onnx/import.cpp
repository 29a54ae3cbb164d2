#include "formats/onnx/import.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/system.h"
#include "formats/onnx/converters/converters.h"
#include "formats/onnx/input_sizes.h"
#include "formats/onnx/scope.h"
#include "formats/text_file.h"

namespace weft::onnx {

const Converter* find_converter(const NodeProto& node) {
  static const Converters kTable = [] {
    Converters table;
    for (const auto family :
         {activation_converters,  casting_converters,       control_converters,           convolution_converters,
          determinant_converters, elementwise_converters,   function_converters,          fused_attention_converters,
          fused_converters,       gathering_converters,     generator_converters,         indexing_converters,
          matrix_converters,      normalization_converters, packing_converters,           padding_converters,
          pooling_converters,     quantization_converters,  quantized_product_converters, random_converters,
          recurrent_converters,   reduction_converters,     reshaping_converters,         resize_converters,
          sampling_converters,    selection_converters,     sequence_converters,          signal_converters,
          transformer_converters}) {
      table.merge(family());
    }
    return table;
  }();
  // Outside the standard domain, a key is as in "com.microsoft.Attention".
  if (node.op_type.find('.') != std::string_view::npos) return nullptr;
  const auto found = kTable.find(is_standard_domain(node.domain) ? std::string(node.op_type)
                                                                 : text("{}.{}", node.domain, node.op_type));
  return found != kTable.end() ? &found->second : nullptr;
}

namespace {

class Importer {
 public:
  Importer(const ModelProto& model, TensorReader& tensors, const Functions& functions, const LoadOptions& options,
           Guesses& guesses, bool abbreviates)
      : sizes_(model.graph, options),
        workshop_{builder_, tensors, functions, guesses, abbreviates},
        scope_(workshop_, model.opset) {}

  Graph import(const GraphProto& graph) && {
    add_inputs(scope_.add_initializers(graph));
    scope_.add_nodes(graph.nodes);

    std::vector<std::pair<std::string, OperandId>> outputs;
    outputs.reserve(graph.outputs.size());
    for (const ValueInfoProto& output : graph.outputs) {
      outputs.emplace_back(output.name,
                           within("the model's outputs", [&] { return as_tensor(scope_.find(output.name)).id; }));
    }
    Graph built = std::move(builder_).build(outputs);
    for (Port& port : built.signature.inputs) port.is_bool = scope_.find(port.name).is_bool;
    for (size_t i = 0; i < outputs.size(); ++i) {
      Port& port = built.signature.outputs[i];
      port.is_bool = within(text("output {}", quote(port.name)), [&] { return is_bool_output(graph.outputs[i]); });
    }
    return built;
  }

 private:
  /// Refuses an emulated type, which no caller could read as what it is.
  [[nodiscard]] bool is_bool_output(const ValueInfoProto& output) const {
    const Value& value = scope_.find(output.name);
    if (output.elem_type != 0) return element_type(output.elem_type).is_bool && value.type == DataType::kUint8;
    if (value.emulates != Emulated::kNone) {
      fail(ErrorCode::kNotSupported, "the data type {} is not supported here", value.emulates);
    }
    return value.is_bool;
  }

  void add_inputs(const std::vector<ValueInfoProto>& inputs) {
    for (const ValueInfoProto& input : inputs) {
      const auto [descriptor, is_bool] = within(text("input {}", quote(input.name)), [&] { return describe(input); });
      scope_.define(input.name, {descriptor, builder_.input(std::string(input.name), descriptor), is_bool});
    }
  }

  std::pair<Descriptor, bool> describe(const ValueInfoProto& input) {
    if (!input.is_tensor) fail(ErrorCode::kNotSupported, "an input that is not a tensor is not supported");
    if (!input.shape) fail(ErrorCode::kNotSupported, "an input whose rank is not declared is not supported");
    const auto [type, is_bool] = element_type(input.elem_type);
    Shape shape;
    for (const auto& [size, name] : *input.shape) {
      // Some exporters write 0 for a size that they don't know. A list of axes or sizes, though, may well be empty.
      if (size > 0 || (size == 0 && type == DataType::kInt64 && input.shape->size() == 1)) {
        shape.emplace_back(*size);
      } else {
        shape.push_back(sizes_.named(input, shape.size()));
      }
    }
    return {{type, shape}, is_bool};
  }

  InputSizes sizes_;
  Builder builder_;
  Workshop workshop_;
  Scope scope_;
};

Graph import_bytes(std::span<const std::byte> bytes, TensorReader tensors, const LoadOptions& options) {
  const ModelProto model = parse_model(as_text(bytes));
  const Functions functions(model);
  check_operators(model.graph, functions);

  // Two choices can be judged only by where they lead, so a failure may call for another attempt.
  constexpr int kMaxAttempts = 16;
  Guesses guesses;
  bool abbreviates = false;
  std::optional<Error> first_error;
  for (int attempt = 1;; ++attempt) {
    try {
      return Importer(model, tensors, functions, options, guesses, abbreviates).import(model.graph);
    } catch (const Error& error) {
      if (is_about_long_formula(error) && !std::exchange(abbreviates, true)) {
        guesses.rewind();
        continue;
      }
      if (!first_error) first_error = error;
      if (error.code() != ErrorCode::kInvalidArgument || attempt >= kMaxAttempts || !guesses.revise()) {
        throw Error(*first_error);
      }
    }
  }
}

}  // namespace

Graph import_model(const std::filesystem::path& path, const LoadOptions& options) {
  return within(path.string(), [&] {
    const auto file = std::make_shared<const MappedFile>(path);
    Graph graph = import_bytes(file->bytes(), {path, file, options}, options);
    file->release(file->bytes());
    return graph;
  });
}

Graph import_model(std::span<const std::byte> bytes, const LoadOptions& options) {
  return import_bytes(bytes, TensorReader(options), options);
}

std::pair<std::string, Tensor> import_tensor(const std::filesystem::path& path) {
  return within(path.string(), [&] {
    const auto file = std::make_shared<const MappedFile>(path);
    const TensorProto proto = parse_lone_tensor(as_text(file->bytes()));
    element_type(proto.data_type);  // refuses the types that are only emulated
    return std::pair(std::string(proto.name), TensorReader(path, file, {}).read(proto).loaded());
  });
}

}  // namespace weft::onnx
