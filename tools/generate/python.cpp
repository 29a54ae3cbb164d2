// weftnn/_operators.py: a typed and documented method for each operator.

#include <cmath>

#include "generate.h"

namespace weft::generate {
namespace {

constexpr std::string_view kPreamble = R"(# Generated from the operator table by weftnn-generate.

from collections.abc import Sequence
from typing import Literal

from numpy.typing import DTypeLike

from weftnn._native import Size
from weftnn._operand import Operand, OperandLike


class Operators:
    """The methods of GraphBuilder that add an operator."""

    def _call(self, name: str, operands: Sequence[object], options: Sequence[object], label: str) -> list[Operand]:
        raise NotImplementedError
)";

std::string literal_type(const OptionSpec& spec) { return text("Literal[\"{}\"]", join(spec.choices, "\", \"")); }

std::string annotation(const OptionSpec& spec) {
  switch (spec.kind) {
    using enum OptionKind;
    case kBool: return "bool";
    case kUnsigned:
    case kSigned: return "int";
    case kDouble:
    case kNumber: return "float";
    case kChoice: return literal_type(spec);
    case kChoices: return text("Sequence[{}]", literal_type(spec));
    case kDataType: return "DTypeLike";
    case kIntegers: return "Sequence[int]";
    case kSize: return "int | str | Size";
    case kSizes: return "Sequence[int | str | Size]";
    case kFloats: return "Sequence[float]";
    case kSplits: break;
  }
  return "int | Sequence[int | str | Size]";
}

/// None leaves the default to the builder.
std::string literal(const OptionValue& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "True" : "False";
  if (const auto* word = std::get_if<std::string>(&value)) return quote(*word);
  if (const auto* type = std::get_if<DataType>(&value)) return quote(to_string(*type));
  if (const auto* sizes = std::get_if<Shape>(&value)) return text("{}", *sizes);
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr && std::isfinite(number->as<double>()) ? to_string(*number) : "None";
}

struct Parameters {
  std::string positional, keywords, descriptions;

  void add(std::string_view name, Passing passing, const std::string& type, const std::string& fallback,
           const std::string& description) {
    if (passing == Passing::kOptional) {
      keywords += text("{}: {}{} = {}, ", snake_case(name), type, fallback == "None" ? " | None" : "", fallback);
    } else {
      positional += text("{}: {}, ", snake_case(name), type);
    }
    descriptions += text("        {}: {}.\n", snake_case(name), description);
  }
};

constexpr std::string_view kMethod = R"(
    def {}(self, {}*, {}label: str = "") -> {}:
        """{}.

{}        label: Names the call in errors.
        """
        return self._call("{}", {}, [{}], label){}
)";

std::string python_method(const Operator& op) {
  Parameters parameters;
  std::vector<std::string> operands;
  bool takes_sequence = false;
  for (const OperandSpec& spec : op.operands) {
    takes_sequence = spec.passing == Passing::kSequence;
    parameters.add(spec.name, spec.passing, takes_sequence ? "Sequence[OperandLike]" : "OperandLike", "None",
                   accepted(spec));
    operands.push_back(snake_case(spec.name));
  }
  std::vector<std::string> options;
  for (const OptionSpec& spec : op.options) {
    parameters.add(spec.name, spec.passing, annotation(spec), literal(spec.fallback),
                   accepted(spec) + (spec.extension ? " (an extension)" : ""));
    options.push_back(snake_case(spec.name));
  }
  return text(kMethod, snake_case(op.name), parameters.positional, parameters.keywords,
              op.sequence_result ? "list[Operand]" : "Operand",
              text(op.extension ? "{}, an extension to WebNN" : "WebNN's {}", op.name), parameters.descriptions,
              op.name, takes_sequence ? operands[0] : text("{}", operands), join(options),
              op.sequence_result ? "" : "[0]");
}

}  // namespace

std::string python_methods() {
  std::string module(kPreamble);
  for (const Operator& op : all_operators()) module += python_method(op);
  return module;
}

}  // namespace weft::generate
