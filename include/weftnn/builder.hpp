// Operands, and the part of MLGraphBuilder that doesn't follow from the operator table. Include <weftnn/weftnn.hpp>.
#pragma once

#include "context.hpp"

namespace weftnn {

namespace detail {
using BuilderHandle = Handle<weftnn_builder, weftnn_builder_release>;
}

/// Cheap to copy, and it may outlive its MLGraphBuilder. By default it is empty, as is an operand that is left out.
class MLOperand {
 public:
  MLOperand() = default;

  [[nodiscard]] MLOperandDataType dataType() const {
    return MLOperandDataType{weftnn_operand_descriptor(*this).data_type};
  }
  /// The builder's operators take its sizes, named ones too, in arguments such as reshape's newShape.
  [[nodiscard]] MLSizes shape() const { return detail::toSizes(weftnn_operand_descriptor(*this).shape); }

  operator const weftnn_operand*() const { return owner_ ? raw_ : nullptr; }

 private:
  friend class MLGraphBuilderBase;
  MLOperand(detail::BuilderHandle owner, const weftnn_operand* raw) : owner_(std::move(owner)), raw_(raw) {}

  detail::BuilderHandle owner_;
  const weftnn_operand* raw_ = nullptr;
};

using MLNamedOperands = std::vector<std::pair<std::string, MLOperand>>;

struct MLSaveOptions {
  /// .webnn gives every named size a bound. This is the one for those that have none; 0 stands for WebNN's limit.
  int64_t maxSize = 0;
};

/// An input or output whose name a format can't hold.
struct MLRenaming {
  bool isOutput;
  std::string from, to;
};

/// An argument of MLGraphBuilder::call that is not an operand, as in `{"axis", 1}`. It points into its value.
class MLOption {
 public:
  MLOption(const char* name, std::same_as<bool> auto flag) : raw_(weftnn_option_bool(name, flag)) {}
  template <typename T>
    requires(std::is_arithmetic_v<T> && !std::same_as<T, bool>)
  MLOption(const char* name, T number) : MLOption(name, MLNumber(number)) {}
  MLOption(const char* name, std::same_as<MLNumber> auto number) : raw_(weftnn_option_number(name, number.raw)) {}
  MLOption(const char* name, const std::convertible_to<const char*> auto& word)
      : raw_(weftnn_option_word(name, word)) {}
  MLOption(const char* name, MLOperandDataType type) : raw_(weftnn_option_data_type(name, detail::raw(type))) {}
  template <typename Choice>
    requires std::is_enum_v<Choice>
  MLOption(const char* name, Choice choice) : MLOption(name, toString(choice)) {}

  MLOption(const char* name, const MLSizes& sizes) : MLOption(name) {
    if (!sizes.leftOut()) raw_ = weftnn_option_shape(name, keep(detail::RawSizes(sizes)));
  }
  MLOption(const char* name, const std::same_as<MLSequence<double>> auto& reals) : MLOption(name) {
    if (reals.leftOut()) return;
    raw_.kind = WEFTNN_OPTION_REALS;
    raw_.value.reals = {reals.data(), reals.size()};
  }
  template <typename Choice>
    requires std::is_enum_v<Choice>
  MLOption(const char* name, const MLSequence<Choice>& choices) : MLOption(name) {
    if (choices.leftOut()) return;
    std::vector<const char*>& words = keep(std::vector<const char*>());
    for (const Choice choice : choices) words.push_back(toString(choice));
    raw_.kind = WEFTNN_OPTION_WORDS;
    raw_.value.words = {words.data(), words.size()};
  }
  MLOption(const char* name, const std::same_as<MLDimension> auto& size) : MLOption(name, size.size) {
    if (size.name.empty()) return;
    raw_ = weftnn_option_sizes(name, {nullptr, 1, &keep(size.name.c_str()), nullptr});
  }
  MLOption(const char* name, const std::same_as<MLSplits> auto& splits)
      : MLOption(splits.sizes.leftOut() ? MLOption(name, splits.count) : MLOption(name, splits.sizes)) {}
  template <typename T>
  MLOption(const char* name, const std::optional<T>& value)
      : MLOption(value ? MLOption(name, *value) : MLOption(name)) {}

  operator weftnn_option() const { return raw_; }

 private:
  explicit MLOption(const char* name) : raw_{name, WEFTNN_OPTION_NONE, {}} {}

  template <typename T>
  T& keep(T value) {
    const auto kept = std::make_shared<T>(std::move(value));
    storage_ = kept;
    return *kept;
  }

  weftnn_option raw_;
  std::shared_ptr<void> storage_;
};

/// For one thread at a time.
class MLGraphBuilderBase : public detail::BuilderHandle {
 public:
  /// Without a context, which `build` must then be given.
  MLGraphBuilderBase() : Handle(detail::get<weftnn_builder*>(weftnn_builder_create, nullptr)) {}
  explicit MLGraphBuilderBase(const MLContext& context)
      : Handle(detail::get<weftnn_builder*>(weftnn_builder_create, context)) {}

  MLOperand input(const std::string& name, const MLOperandDescriptor& descriptor) {
    return add(weftnn_builder_input, name.c_str(), detail::raw(descriptor.dataType),
               detail::RawSizes(descriptor.shape));
  }

  /// Copies `data`.
  MLOperand constant(const MLOperandDescriptor& descriptor, const MLBuffer auto& data) {
    return add(weftnn_builder_constant, detail::raw(descriptor.dataType), detail::RawSizes(descriptor.shape),
               std::ranges::data(data), detail::byteLength(data, descriptor.dataType));
  }
  MLOperand constant(MLOperandDataType dataType, MLNumber value) {
    return add(weftnn_builder_constant_scalar, detail::raw(dataType), value.raw);
  }
  MLOperand constant(const MLTensor& tensor) { return add(weftnn_builder_constant_tensor, tensor); }

  /// Calls an operator by name. `operands` are in the order of the operator reference.
  std::vector<MLOperand> call(const std::string& name, MLSpan<MLOperand> operands, MLSpan<MLOption> options = {},
                              const std::string& label = {}) {
    const std::vector<const weftnn_operand*> inputs(operands.begin(), operands.end());
    const std::vector<weftnn_option> given(options.begin(), options.end());
    const auto raw = detail::get<weftnn_operands>(weftnn_builder_call, *this, name.c_str(), inputs.data(),
                                                  inputs.size(), given.data(), given.size(), label.c_str());
    std::vector<MLOperand> results;
    for (const weftnn_operand* result : std::span(raw.items, raw.count)) results.push_back({*this, result});
    return results;
  }

  /// Multiplies sizes, named ones too, as flattening needs.
  MLDimension sizeProduct(const MLSizes& factors) {
    return detail::toSizes(detail::get<weftnn_sizes>(weftnn_builder_size_product, *this, detail::RawSizes(factors)))[0];
  }

  /// A builder builds once.
  MLGraph build(const MLNamedOperands& outputs) { return compile(nullptr, outputs); }
  MLGraph build(const MLContext& context, const MLNamedOperands& outputs) { return compile(context, outputs); }

  /// As .onnx, .webnn or .json, by the path's extension. Like webnnText, it leaves the builder usable.
  std::vector<MLRenaming> save(const MLNamedOperands& outputs, const std::filesystem::path& path,
                               const MLSaveOptions& options = {}) {
    const auto raw = detail::get<weftnn_renamings>(weftnn_builder_save, *this, toRaw(outputs).data(), outputs.size(),
                                                   path.c_str(), options.maxSize);
    std::vector<MLRenaming> renamed;
    for (const auto& [isOutput, from, to] : std::span(raw.items, raw.count)) renamed.push_back({isOutput, from, to});
    return renamed;
  }
  /// The graph as .webnn text that holds all of its constants. Comments at its end list what was renamed.
  std::string webnnText(const MLNamedOperands& outputs, const MLSaveOptions& options = {}) {
    return detail::get<const char*>(weftnn_builder_webnn_text, *this, toRaw(outputs).data(), outputs.size(),
                                    options.maxSize);
  }

 private:
  template <typename Function, typename... Args>
  MLOperand add(Function function, const Args&... args) {
    return {*this, detail::get<const weftnn_operand*>(function, *this, args...)};
  }

  static std::vector<weftnn_named_operand> toRaw(const MLNamedOperands& outputs) {
    std::vector<weftnn_named_operand> named;
    for (const auto& [name, operand] : outputs) named.push_back({name.c_str(), operand});
    return named;
  }

  MLGraph compile(weftnn_context* context, const MLNamedOperands& outputs) {
    return MLGraph(
        detail::get<weftnn_graph*>(weftnn_builder_build, *this, context, toRaw(outputs).data(), outputs.size()));
  }
};

}  // namespace weftnn
