// The table of ONNX operators. Each family's file lists its own.
#pragma once

#include <functional>
#include <map>
#include <string_view>
#include <utility>

#include "formats/onnx/node.h"

namespace weft::onnx {

/// A node's outputs, in order. Most converters return a lone Value.
struct Results {
  Results(Value value) : values{std::move(value)} {}
  Results(Values several) : values(std::move(several)) {}

  Values values;
};

using Converter = std::function<Results(Node&)>;
using Converters = std::map<std::string_view, Converter>;

/// Null if the operator is not supported.
const Converter* find_converter(const NodeProto& node);

Converters activation_converters();
Converters casting_converters();
Converters control_converters();
Converters convolution_converters();
Converters determinant_converters();
Converters elementwise_converters();
Converters function_converters();
Converters fused_attention_converters();
Converters fused_converters();
Converters gathering_converters();
Converters generator_converters();
Converters indexing_converters();
Converters matrix_converters();
Converters normalization_converters();
Converters packing_converters();
Converters padding_converters();
Converters pooling_converters();
Converters quantization_converters();
Converters quantized_product_converters();
Converters random_converters();
Converters recurrent_converters();
Converters reduction_converters();
Converters reshaping_converters();
Converters resize_converters();
Converters sampling_converters();
Converters selection_converters();
Converters sequence_converters();
Converters signal_converters();
Converters transformer_converters();

/// The reduction that computes the norm that the attribute `p` names.
std::string_view norm_reduction(Node& n);

/// log(1 + x), accurate near zero too.
Value log_one_plus(Node& n, const Value& x);

/// Casts to the type that the attribute `dtype` names, or else to `fallback`. For bool, `x` must hold only 0 and 1.
Value with_dtype(Node& n, const Value& x, ElementType fallback);

/// For an operator that WebNN has under another name.
inline Converter unary(std::string_view op) {
  return [op](Node& n) { return n.call(op, {n.input(0)}); };
}

inline Value as_bool(Value value, bool is_bool = true) {
  value.is_bool = is_bool;
  return value;
}

/// Marks the results as bool if input `index` is.
inline Converter keeping_bool(Converter convert, size_t index = 0) {
  return [convert = std::move(convert), index](Node& n) {
    Results results = convert(n);
    for (Value& value : results.values) value.is_bool = n.input(index).is_bool;
    return results;
  };
}

}  // namespace weft::onnx
