#include "formats/onnx/abbreviations.h"

#include <string_view>

namespace weft::onnx {
namespace {

int term_count(const Dim& size) {
  if (size.constant() || size.name() != nullptr) return 1;
  const Dim::Formula last = size.formula();
  return last.function == Dim::Function::kAdd ? term_count(last.a) + 1 : 1;
}

}  // namespace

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
  // These leave one node room to nest and multiply a few formulas.
  constexpr size_t kMaxLength = 120;
  constexpr int kMaxTerms = 4;
  const std::string formula = to_string(size);
  if ((formula.size() <= kMaxLength && term_count(size) <= kMaxTerms) || size.name() != nullptr) return size;
  const auto [entry, is_new] = names_.try_emplace(formula);
  if (is_new) {
    const Value number = n.sizes({may_be_negative ? DataType::kInt64 : DataType::kUint64, {1}}, {size});
    entry->second = n.builder().read_sizes(number.id, n.label())[0];
  }
  return entry->second;
}

void refuse_long_formulas(const Shape& shape) {
  constexpr size_t kMaxLength = 8192;
  if (!constant_extents(shape) && to_string(element_count(shape)).size() > kMaxLength) {
    fail(ErrorCode::kNotSupported, "a dimension's formula is too complex");
  }
}

bool is_about_long_formula(const Error& error) {
  return error.code() == ErrorCode::kNotSupported &&
         std::string_view(error.what()).find("formula is too complex") != std::string_view::npos;
}

}  // namespace weft::onnx
