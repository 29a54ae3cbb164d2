#include "formats/onnx/abbreviations.h"

#include <string_view>

namespace weft::onnx {

Value Abbreviations::apply(Emitter& n, const Value& value) {
  if (value.sequence || value.constant) return value;
  if (value.elements) {
    Shape elements = *value.elements;
    for (Dim& element : elements) element = shortened(n, element, !value.is_bool && !provably_at_most(0, element));
    return elements == *value.elements ? value : typed(n.sizes(value, elements), type_of(value));
  }
  Shape shape = value.shape;
  for (Dim& size : shape) size = shortened(n, size, false);
  if (shape == value.shape) return value;
  // A reshape would have to multiply the long formulas.
  return typed(n.call("slice", {value}, {{"starts", Shape(shape.size(), 0)}, {"sizes", shape}}), type_of(value));
}

Dim Abbreviations::shortened(Emitter& n, const Dim& size, bool may_be_negative) {
  constexpr size_t kMaxLength = 120;  // leaves one node room to multiply and nest a few formulas
  const std::string formula = to_string(size);
  if (formula.size() <= kMaxLength || size.name() != nullptr) return size;
  const auto [entry, is_new] = names_.try_emplace(formula);
  if (is_new) {
    const Value number = n.sizes({may_be_negative ? DataType::kInt64 : DataType::kUint64, {1}}, {size});
    entry->second = n.builder().read_sizes(number.id, n.label())[0];
  }
  return entry->second;
}

bool is_about_long_formula(const Error& error) {
  return error.code() == ErrorCode::kNotSupported &&
         std::string_view(error.what()).find("formula is too complex") != std::string_view::npos;
}

}  // namespace weft::onnx
