// The C functions of builders and operands.

#include <optional>

#include "c/boundary.h"
#include "formats/model_file.h"

using namespace weft;
using namespace weft::c;

struct weftnn_operand {
  weftnn_operand(Operand made, const Bindings& bounds)
      : operand(std::move(made)), shape(operand.descriptor.shape, bounds) {}

  Operand operand;
  ExportedSizes shape;
};

/// Its deques hold what it has handed out, since their items never move.
struct weftnn_builder {
  const weftnn_operand* keep(Operand operand) { return &operands.emplace_back(std::move(operand), builder.bounds()); }

  GraphBuilder builder;
  std::deque<weftnn_operand> operands{};
  std::deque<std::vector<const weftnn_operand*>> lists{};
  std::deque<ExportedSizes> products{};
  // Behind the last results of saving.
  SaveReport report{};
  std::vector<weftnn_renaming> renamings{};
  std::string webnn{};
};

namespace {

GraphBuilder& unwrap(weftnn_builder* builder) { return required(builder, "the builder").builder; }

const Operand* unwrap(const weftnn_operand* operand) { return operand != nullptr ? &operand->operand : nullptr; }

NamedOperands to_outputs(const weftnn_named_operand* outputs, size_t count) {
  NamedOperands named;
  for (const auto& [name, operand] : items(outputs, count, "the list of outputs")) {
    named.emplace_back(required_text(name, "an output's name"), unwrap(operand));
  }
  return named;
}

Number to_number(const weftnn_number& number) {
  switch (number.kind) {
    case WEFTNN_NUMBER_REAL: return number.value.real;
    case WEFTNN_NUMBER_INT: return number.value.signed_integer;
    case WEFTNN_NUMBER_UINT: return number.value.unsigned_integer;
    default: fail("the number has the kind {}; make it with weftnn_real, weftnn_int or weftnn_uint", number.kind);
  }
}

Shape to_sizes(GraphBuilder& builder, const weftnn_sizes& sizes) {
  Shape shape;
  for (const Dimension& size : to_dimensions(sizes)) {
    shape.push_back(size.name.empty() ? size.size : builder.named_size(size.name));
  }
  return shape;
}

OptionValue to_value(GraphBuilder& builder, const weftnn_option& option) {
  const auto& value = option.value;
  switch (option.kind) {
    case WEFTNN_OPTION_NONE: return {};
    case WEFTNN_OPTION_BOOL: return value.flag;
    case WEFTNN_OPTION_NUMBER: return to_number(value.number);
    case WEFTNN_OPTION_WORD: return std::string(required_text(value.word, "the word"));
    case WEFTNN_OPTION_DATA_TYPE: return to_type(value.data_type);
    case WEFTNN_OPTION_SIZES: return to_sizes(builder, value.sizes);
    case WEFTNN_OPTION_REALS: {
      const std::span reals = items(value.reals.items, value.reals.count, "the list");
      return std::vector(reals.begin(), reals.end());
    }
    case WEFTNN_OPTION_WORDS: {
      std::vector<std::string> words;
      for (const char* word : items(value.words.items, value.words.count, "the list")) {
        words.emplace_back(required_text(word, "a word"));
      }
      return words;
    }
    default: fail("{} is not a kind of option", option.kind);
  }
}

/// The zeros that stand for a zero point that is left out: uint8 for quantizeLinear, as in ONNX. Null for any other
/// call, and for one that the builder is going to refuse.
std::optional<Operand> default_zero_point(GraphBuilder& builder, std::string_view name,
                                          std::span<const Operand* const> inputs) {
  const bool quantizes = name == "quantizeLinear";
  if (!quantizes && name != "dequantizeLinear") return {};
  if (inputs.size() != 3 || inputs[0] == nullptr || inputs[1] == nullptr || inputs[2] != nullptr) return {};
  Extents extents;
  for (const Dim& size : inputs[1]->descriptor.shape) {
    if (!size.constant()) return {};
    extents.push_back(*size.constant());
  }
  const DataType type = quantizes ? DataType::kUint8 : inputs[0]->descriptor.type;
  return builder.constant(type, extents, std::vector<std::byte>(byte_size(type, extents)));
}

std::vector<Operand> call(GraphBuilder& builder, std::string_view name, std::span<const weftnn_operand* const> operands,
                          std::span<const weftnn_option> options, const std::string& label) {
  std::vector<const Operand*> inputs;
  for (const weftnn_operand* operand : operands) inputs.push_back(unwrap(operand));
  const std::optional<Operand> zeros = default_zero_point(builder, name, inputs);
  if (zeros) inputs.back() = &*zeros;
  Options values;
  for (const weftnn_option& option : options) {
    const std::string_view option_name = required_text(option.name, "an option's name");
    try {
      values.emplace_back(option_name, to_value(builder, option));
    } catch (const Error& error) {
      throw error.within(text("{}{}: {}", name, label.empty() ? "" : " " + quote(label), option_name));
    }
  }
  return builder.call(name, inputs, values, label);
}

template <typename Make>
weftnn_status make_operand(weftnn_builder* builder, const weftnn_operand** result, Make make) {
  return guarded([&] {
    const weftnn_operand*& place = required(result, "the place for the result");
    Operand operand = make(unwrap(builder));
    place = builder->keep(std::move(operand));
  });
}

}  // namespace

weftnn_status weftnn_builder_create(weftnn_context* context, weftnn_builder** builder) {
  return guarded([&] {
    weftnn_builder*& result = required(builder, "the place for the builder");
    result = new weftnn_builder{GraphBuilder(context != nullptr ? context->context : nullptr)};
  });
}

void weftnn_builder_release(weftnn_builder* builder) { delete builder; }

weftnn_status weftnn_builder_input(weftnn_builder* builder, const char* name, weftnn_data_type data_type,
                                   weftnn_sizes shape, const weftnn_operand** result) {
  return make_operand(builder, result, [&](GraphBuilder& target) {
    return target.input(required_text(name, "the input's name"), to_type(data_type), to_dimensions(shape));
  });
}

weftnn_status weftnn_builder_constant(weftnn_builder* builder, weftnn_data_type data_type, weftnn_sizes shape,
                                      const void* data, size_t bytes, const weftnn_operand** result) {
  return make_operand(builder, result, [&](GraphBuilder& target) {
    return target.constant(to_type(data_type), to_extents(shape), bytes_of(data, bytes));
  });
}

weftnn_status weftnn_builder_constant_scalar(weftnn_builder* builder, weftnn_data_type data_type, weftnn_number value,
                                             const weftnn_operand** result) {
  return make_operand(builder, result,
                      [&](GraphBuilder& target) { return target.constant(to_type(data_type), to_number(value)); });
}

weftnn_status weftnn_builder_constant_tensor(weftnn_builder* builder, const weftnn_tensor* tensor,
                                             const weftnn_operand** result) {
  return make_operand(builder, result,
                      [&](GraphBuilder& target) { return target.constant(required(tensor, "the tensor").tensor); });
}

weftnn_status weftnn_builder_call(weftnn_builder* builder, const char* name, const weftnn_operand* const* operands,
                                  size_t operand_count, const weftnn_option* options, size_t option_count,
                                  const char* label, weftnn_operands* results) {
  return guarded([&] {
    weftnn_operands& place = required(results, "the place for the results");
    std::vector<Operand> made =
        call(unwrap(builder), required_text(name, "the operator's name"),
             items(operands, operand_count, "the list of operands"),
             items(options, option_count, "the list of options"), label != nullptr ? label : "");
    std::vector<const weftnn_operand*>& list = builder->lists.emplace_back();
    for (Operand& operand : made) list.push_back(builder->keep(std::move(operand)));
    place = {list.data(), list.size()};
  });
}

weftnn_status weftnn_builder_call_one(weftnn_builder* builder, const char* name, const weftnn_operand* const* operands,
                                      size_t operand_count, const weftnn_option* options, size_t option_count,
                                      const char* label, const weftnn_operand** result) {
  weftnn_operands results{};
  weftnn_status status = guarded([&] {
    required(result, "the place for the result");
    const Operator* op = find_operator(required_text(name, "the operator's name"));
    if (op != nullptr && op->sequence_result) fail("{} gives a list, so it needs weftnn_builder_call", name);
  });
  if (status == WEFTNN_OK) {
    status = weftnn_builder_call(builder, name, operands, operand_count, options, option_count, label, &results);
  }
  if (status == WEFTNN_OK) *result = results.items[0];
  return status;
}

weftnn_status weftnn_builder_size_product(weftnn_builder* builder, weftnn_sizes factors, weftnn_sizes* product) {
  return guarded([&] {
    GraphBuilder& target = unwrap(builder);
    const Shape size = {target.size_product(to_sizes(target, factors))};
    required(product, "the place for the product") = builder->products.emplace_back(size, target.bounds()).view();
  });
}

weftnn_status weftnn_builder_build(weftnn_builder* builder, weftnn_context* context,
                                   const weftnn_named_operand* outputs, size_t output_count, weftnn_graph** graph) {
  return guarded([&] {
    weftnn_graph*& result = required(graph, "the place for the graph");
    const NamedOperands named = to_outputs(outputs, output_count);
    result = new weftnn_graph(unwrap(builder).build(named, context != nullptr ? context->context.get() : nullptr));
  });
}

weftnn_status weftnn_builder_save(weftnn_builder* builder, const weftnn_named_operand* outputs, size_t output_count,
                                  const char* path, int64_t max_size, weftnn_renamings* renamed) {
  return guarded([&] {
    const Graph graph = unwrap(builder).snapshot(to_outputs(outputs, output_count));
    builder->report = save_model(graph, required_text(path, "the path"), {.max_size = max_size});
    builder->renamings.clear();
    for (const auto& [role, from, to] : builder->report.renamed) {
      builder->renamings.push_back({role == "output", from.c_str(), to.c_str()});
    }
    if (renamed != nullptr) *renamed = {builder->renamings.data(), builder->renamings.size()};
  });
}

weftnn_status weftnn_builder_webnn_text(weftnn_builder* builder, const weftnn_named_operand* outputs,
                                        size_t output_count, int64_t max_size, const char** webnn) {
  return guarded([&] {
    const char*& result = required(webnn, "the place for the text");
    const Graph graph = unwrap(builder).snapshot(to_outputs(outputs, output_count));
    builder->webnn = webnn_text(graph, {.max_size = max_size});
    result = builder->webnn.c_str();
  });
}

weftnn_descriptor weftnn_operand_descriptor(const weftnn_operand* operand) {
  if (operand == nullptr) return {};
  return {from_type(operand->operand.descriptor.type), operand->shape.view()};
}
