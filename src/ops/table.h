// What the files that fill the operator table share. Each of them holds one family.
#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "ops/check.h"
#include "ops/lowering.h"
#include "ops/operator.h"

namespace weft {

class Table {
 public:
  /// The entry stays valid until the next is added.
  Operator& add(std::string_view name, std::initializer_list<OperandSpec> operands,
                std::initializer_list<OptionSpec> options, decltype(Operator::infer) infer,
                decltype(Operator::lower) lower);

  [[nodiscard]] const std::vector<Operator>& operators() const { return operators_; }

 private:
  std::vector<Operator> operators_;
};

constexpr OperandSpec optional_operand(std::string_view name, RankRange ranks, std::string_view same_type_as) {
  return {name, kFloatTypes, ranks, same_type_as, Passing::kOptional};
}

/// An argument of the method itself, which can't be left out.
OptionSpec positional(std::string_view name, OptionKind kind);
/// A member of the options dictionary.
OptionSpec option(std::string_view name, OptionKind kind, OptionValue fallback = {});
/// A member that holds one of `choices`, the first by default.
OptionSpec choice(std::string_view name, std::initializer_list<std::string_view> choices);

void add_activations(Table& table);
void add_convolution(Table& table);
void add_elementwise(Table& table);
void add_gathering(Table& table);
void add_indexing(Table& table);
void add_layout(Table& table);
void add_matrix(Table& table);
void add_normalization(Table& table);
void add_padding(Table& table);
void add_pooling(Table& table);
void add_quantization(Table& table);
void add_recurrent(Table& table);
void add_reductions(Table& table);
void add_resampling(Table& table);
void add_selection(Table& table);
void add_signal(Table& table);
void add_transposed_convolution(Table& table);

}  // namespace weft
