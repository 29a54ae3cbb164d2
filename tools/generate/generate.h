// Writes the parts of the front ends that follow from the operator table. Each language has its own file.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"
#include "ops/operator.h"

namespace weft::generate {

std::string c_header();
std::string cpp_header();
std::string markdown_reference();
std::string python_methods();

/// An argument of an operator's method: an operand or else an option.
struct Argument {
  std::string_view name;
  const OperandSpec* operand = nullptr;
  const OptionSpec* option = nullptr;
};

/// The method's own arguments, in order.
std::vector<Argument> positional_arguments(const Operator& op);
/// The members of its options dictionary, in the specification's order, without the label and without extensions.
std::vector<Argument> dictionary_members(const Operator& op);
/// The specification's name for that dictionary, less "ML" and "Options": "Pool2d" for maxPool2d.
std::string dictionary_name(const Operator& op);

/// What an argument takes, in words.
std::string accepted(const OperandSpec& spec);
std::string accepted(const OptionSpec& spec);

/// "isNaN" gives "is_nan", and "l2Pool2d" "l2_pool2d".
std::string snake_case(std::string_view name);
/// "conv2d" gives "Conv2d", and "nearest-neighbor" "NearestNeighbor".
std::string pascal_case(std::string_view name);

}  // namespace weft::generate
