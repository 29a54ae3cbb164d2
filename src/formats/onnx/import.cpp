#include "formats/onnx/import.h"

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/error.h"
#include "core/system.h"
#include "formats/onnx/converters/converters.h"

namespace weft::onnx {
namespace {

constexpr int64_t kOldestOpset = 7;
constexpr int64_t kNewestOpset = 29;

const Converter* find_converter(const NodeProto& node) {
  static const Converters kTable = [] {
    Converters table;
    for (const auto family :
         {activation_converters, casting_converters, fused_attention_converters, fused_converters, packing_converters,
          quantization_converters, quantized_product_converters, transformer_converters, elementwise_converters,
          generator_converters, indexing_converters, matrix_converters, normalization_converters, reduction_converters,
          reshaping_converters, window_converters}) {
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

void refuse_unsupported_operators(const GraphProto& graph) {
  std::map<std::pair<std::string_view, std::string_view>, int> counts;
  for (const NodeProto& node : graph.nodes) {
    if (find_converter(node) == nullptr) ++counts[{node.domain.empty() ? "ai.onnx" : node.domain, node.op_type}];
  }
  std::vector<std::string> entries;
  for (const auto& [key, count] : counts) {
    const auto& [domain, type] = key;
    entries.push_back(text("{} (domain {}, {} node{})", quote(type), quote(domain), count, count == 1 ? "" : "s"));
  }
  if (!entries.empty()) fail(ErrorCode::kNotSupported, "these operators are not supported: {}", join(entries));
}

int64_t checked_opset(const ModelProto& model) {
  if (!model.opset) fail(ErrorCode::kInvalidFile, "the model names no opset for the standard operators");
  if (*model.opset < kOldestOpset || *model.opset > kNewestOpset) {
    fail(ErrorCode::kNotSupported, "opset {} is not supported; {} to {} are, and onnx.version_converter changes it",
         *model.opset, kOldestOpset, kNewestOpset);
  }
  return *model.opset;
}

/// Runs `action`, and makes sure that its errors say where they happened.
template <typename Action>
auto within(const std::string& place, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw error.within(place);
  }
}

class Importer {
 public:
  Importer(int64_t opset, TensorReader& tensors) : opset_(opset), tensors_(tensors) {}

  Graph import(const GraphProto& graph) && {
    for (const TensorProto& tensor : graph.initializers) {
      within(text("initializer {}", quote(tensor.name)), [&] { add_initializer(tensor); });
    }
    add_inputs(graph.inputs);
    for (const NodeProto& node : graph.nodes) add_node(node);

    std::vector<std::pair<std::string, OperandId>> outputs;
    outputs.reserve(graph.outputs.size());
    for (const ValueInfoProto& output : graph.outputs) {
      outputs.emplace_back(output.name, within("the model's outputs", [&] { return find(output.name).id; }));
    }
    Graph built = std::move(builder_).build(outputs);
    for (Port& port : built.signature.inputs) port.is_bool = find(port.name).is_bool;
    for (size_t i = 0; i < outputs.size(); ++i) {
      Port& port = built.signature.outputs[i];
      port.is_bool = within(text("output {}", quote(port.name)), [&] { return is_bool_output(graph.outputs[i]); });
    }
    return built;
  }

 private:
  /// Refuses an emulated type, which no caller could read as what it is.
  [[nodiscard]] bool is_bool_output(const ValueInfoProto& output) const {
    const Value& value = find(output.name);
    if (output.elem_type != 0) return element_type(output.elem_type).is_bool && value.type == DataType::kUint8;
    if (value.emulates != Emulated::kNone) {
      fail(ErrorCode::kNotSupported, "the data type {} is not supported here", value.emulates);
    }
    return value.is_bool;
  }

  void add_initializer(const TensorProto& tensor) {
    const Value value = Emitter(builder_, {}).constant(tensors_.read(tensor));
    define(tensor.name, typed(value, inner_type(tensor.data_type)));
  }

  void add_inputs(std::vector<ValueInfoProto> inputs) {
    // Old exporters list the initializers as inputs too.
    std::erase_if(inputs, [&](const ValueInfoProto& input) { return values_.contains(input.name); });
    for (const ValueInfoProto& input : inputs) {
      if (!input.shape) continue;
      for (const auto& dimension : *input.shape) size_names_.emplace(dimension.param);
    }
    for (const ValueInfoProto& input : inputs) {
      const auto [descriptor, is_bool] = within(text("input {}", quote(input.name)), [&] { return describe(input); });
      define(input.name, {descriptor, builder_.input(std::string(input.name), descriptor), is_bool});
    }
  }

  std::pair<Descriptor, bool> describe(const ValueInfoProto& input) {
    if (!input.is_tensor) fail(ErrorCode::kNotSupported, "an input that is not a tensor is not supported");
    if (!input.shape) fail(ErrorCode::kNotSupported, "an input whose rank is not declared is not supported");
    const auto [type, is_bool] = element_type(input.elem_type);
    Shape shape;
    for (const auto& [size, name] : *input.shape) {
      if (size > 0) {
        shape.emplace_back(size);
      } else if (name.empty() || name == "?" || name == "-1") {
        shape.push_back(fresh_size(text("{}_dim{}", input.name, shape.size())));
      } else {
        shape.push_back(Dim::named(std::string(name)));
      }
    }
    return {{type, shape}, is_bool};
  }

  Dim fresh_size(std::string name) {
    while (!size_names_.insert(name).second) name += '_';
    return Dim::named(name);
  }

  void add_node(const NodeProto& proto) {
    Node node(proto, opset_, builder_, tensors_);
    try {
      for (const auto name : proto.inputs) node.add_input(name.empty() ? std::nullopt : std::optional(find(name)));
      const Values results = (*find_converter(proto))(node).values;
      node.refuse_unread_attributes();
      for (size_t i = 0; i < proto.outputs.size(); ++i) {
        if (proto.outputs[i].empty()) continue;
        if (i < results.size()) {
          define(proto.outputs[i], results[i]);
        } else {
          unsupported_outputs_[proto.outputs[i]] = text("output {} of {}", i, node.place());
        }
      }
    } catch (const Error& error) {
      // The builder's errors carry the label already.
      if (std::string_view(error.what()).find(quote(node.label())) != std::string_view::npos) throw;
      throw error.within(node.place());
    }
  }

  void define(std::string_view name, Value value) {
    if (!values_.emplace(name, std::move(value)).second) {
      fail(ErrorCode::kInvalidFile, "the value {} is defined twice", quote(name));
    }
  }

  [[nodiscard]] const Value& find(std::string_view name) const {
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (const auto found = unsupported_outputs_.find(name); found != unsupported_outputs_.end()) {
      fail(ErrorCode::kNotSupported, "the value {} is {}, which is not supported", quote(name), found->second);
    }
    fail(ErrorCode::kInvalidFile, "the value {} is not defined by an input, an initializer or an earlier node",
         quote(name));
  }

  int64_t opset_;
  TensorReader& tensors_;
  Builder builder_;
  std::unordered_map<std::string_view, Value> values_;
  /// Optional outputs that converters don't compute. Models often declare them, so they are refused only when read.
  std::unordered_map<std::string_view, std::string> unsupported_outputs_;
  std::set<std::string> size_names_;
};

Graph import_bytes(std::span<const std::byte> bytes, TensorReader tensors) {
  const ModelProto model = parse_model({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  refuse_unsupported_operators(model.graph);
  return Importer(checked_opset(model), tensors).import(model.graph);
}

}  // namespace

Graph import_model(const std::filesystem::path& path, const LoadOptions& options) {
  return within(path.string(), [&] {
    const auto file = std::make_shared<const MappedFile>(path);
    return import_bytes(file->bytes(), {path, file, options});
  });
}

Graph import_model(std::span<const std::byte> bytes, const LoadOptions& options) {
  return import_bytes(bytes, TensorReader(options));
}

}  // namespace weft::onnx
