#include "ops/table.h"

#include <algorithm>
#include <string>
#include <utility>

namespace weft {

Operator& Table::add(std::string_view name, std::initializer_list<OperandSpec> operands,
                     std::initializer_list<OptionSpec> options, decltype(Operator::infer) infer,
                     decltype(Operator::lower) lower) {
  return *operators_.insert(std::ranges::lower_bound(operators_, name, {}, &Operator::name),
                            {name, operands, options, infer, lower});
}

OptionSpec positional(std::string_view name, OptionKind kind) {
  return {.name = name, .kind = kind, .passing = Passing::kPositional};
}

OptionSpec option(std::string_view name, OptionKind kind, OptionValue fallback) {
  return {name, kind, std::move(fallback)};
}

OptionSpec choice(std::string_view name, std::initializer_list<std::string_view> choices) {
  return {name, OptionKind::kChoice, std::string(*choices.begin()), choices};
}

std::span<const Operator> all_operators() {
  static const Table table = [] {
    Table filled;
    for (const auto add_family :
         {add_activations, add_convolution, add_elementwise, add_gathering, add_indexing, add_layout, add_matrix,
          add_normalization, add_padding, add_pooling, add_quantization, add_recurrent, add_reductions, add_resampling,
          add_selection, add_signal, add_transposed_convolution}) {
      add_family(filled);
    }
    return filled;
  }();
  return table.operators();
}

const Operator* find_operator(std::string_view name) {
  const std::span<const Operator> operators = all_operators();
  const auto found = std::ranges::lower_bound(operators, name, {}, &Operator::name);
  return found != operators.end() && found->name == name ? &*found : nullptr;
}

}  // namespace weft
