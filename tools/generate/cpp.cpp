// <weftnn/operators.hpp>: the enums, the option structs, and MLGraphBuilder with a method for each operator.

#include <algorithm>
#include <map>
#include <set>

#include "core/error.h"
#include "generate.h"

namespace weft::generate {
namespace {

std::string enum_name(const Operator& op, const OptionSpec& spec) {
  // The specification's enums, each under one value that no other has.
  static const std::map<std::string_view, std::string_view> names = {
      {"nhwc", "InputOperandLayout"},
      {"oihw", "Conv2dFilterOperandLayout"},
      {"iohw", "ConvTranspose2dFilterOperandLayout"},
      {"zrn", "GruWeightLayout"},
      {"iofg", "LstmWeightLayout"},
      {"sigmoid", "RecurrentNetworkActivation"},
      {"backward", "RecurrentNetworkDirection"},
      {"reflection", "PaddingMode"},
      {"ceil", "RoundingType"},
      {"nearest-neighbor", "InterpolationMode"},
  };
  for (const std::string_view choice : spec.choices) {
    if (!op.extension && names.contains(choice)) return text("ML{}", names.at(choice));
  }
  return text("ML{}{}", pascal_case(op.name), pascal_case(spec.name));
}

std::string enum_definition(const Operator& op, const OptionSpec& spec) {
  const std::string name = enum_name(op, spec);
  std::vector<std::string> enumerators;
  std::string cases;
  for (const std::string_view choice : spec.choices) {
    enumerators.push_back(pascal_case(choice));
    cases += text("    case {}::{}: return \"{}\";\n", name, enumerators.back(), choice);
  }
  return text(
      "\nenum class {0} {{ {1} }};\n"
      "constexpr const char* toString({0} value) {{\n  switch (value) {{\n{2}  }}\n  return \"\";\n}}\n",
      name, join(enumerators), cases);
}

std::string type_name(const Operator& op, const Argument& argument) {
  if (argument.operand != nullptr) {
    return argument.operand->passing == Passing::kSequence ? "MLSequence<MLOperand>" : "MLOperand";
  }
  switch (argument.option->kind) {
    using enum OptionKind;
    case kBool: return "bool";
    case kUnsigned: return "std::uint32_t";
    case kSigned: return "std::int32_t";
    case kDouble: return "double";
    case kNumber: return "MLNumber";
    case kChoice: return enum_name(op, *argument.option);
    case kChoices: return text("MLSequence<{}>", enum_name(op, *argument.option));
    case kDataType: return "MLOperandDataType";
    case kSize: return "MLDimension";
    case kIntegers:
    case kSizes: return "MLSizes";
    case kFloats: return "MLSequence<double>";
    case kSplits: return "MLSplits";
  }
  fail("the option {} has no type in C++", argument.name);
}

/// Every member has an initialiser, or compilers would warn of those that a caller leaves out.
std::string member_declaration(const Operator& op, const Argument& member) {
  const std::string type = type_name(op, member);
  const auto with = [&](const auto& value) { return text("{} {} = {};", type, member.name, value); };
  if (type == "MLOperand" || type == "MLNumber") return text("{} {}{{}};", type, member.name);
  if (type == "MLSizes" || type.starts_with("MLSequence")) return with("std::nullopt");
  const OptionValue& fallback = member.option->fallback;
  if (const auto* flag = std::get_if<bool>(&fallback)) return with(*flag);
  if (const auto* number = std::get_if<Number>(&fallback)) return with(*number);
  if (const auto* word = std::get_if<std::string>(&fallback)) return with(type + "::" + pascal_case(*word));
  if (const auto* held = std::get_if<DataType>(&fallback)) return with(type + "::" + pascal_case(to_string(*held)));
  return text("std::optional<{}> {}{{}};", type, member.name);
}

std::string options_struct(const Operator& op) {
  std::string members;
  for (const Argument& member : dictionary_members(op)) members += text("  {}\n", member_declaration(op, member));
  return text("\nstruct ML{}Options {{\n{}  std::string label{{}};\n}};\n", dictionary_name(op), members);
}

std::string method(const Operator& op) {
  std::vector<std::string> parameters;
  std::vector<std::string> operands;
  std::vector<std::string> options;
  const auto pass = [&](const Argument& argument, std::string_view holder) {
    if (argument.operand != nullptr) return operands.push_back(text("{}{}", holder, argument.name));
    options.push_back(text("{{\"{0}\", {1}{0}}}", argument.name, holder));
  };
  for (const Argument& argument : positional_arguments(op)) {
    const std::string type = type_name(op, argument);
    parameters.push_back(text(type.starts_with("ML") ? "const {}& {}" : "{} {}", type, argument.name));
    if (argument.name == "zeroPoint") parameters.back() += " = {}";
    pass(argument, "");
  }
  for (const Argument& member : dictionary_members(op)) pass(member, "options.");
  parameters.push_back(text("const ML{}Options& options = {{}}", dictionary_name(op)));

  const bool takes_sequence = !op.operands.empty() && op.operands[0].passing == Passing::kSequence;
  return text("\n  {} {}({}) {{\n    return call(\"{}\", {}, {{{}}}, options.label){};\n  }}\n",
              op.sequence_result ? "std::vector<MLOperand>" : "MLOperand", op.name, join(parameters), op.name,
              takes_sequence ? operands[0] : "{" + join(operands) + "}", join(options),
              op.sequence_result ? "" : "[0]");
}

}  // namespace

std::string cpp_header() {
  std::string types;
  std::string methods;
  std::set<std::string> defined;
  const auto define = [&](const std::string& definition) {
    if (defined.insert(definition).second) types += definition;
  };
  for (const Operator& op : all_operators()) {
    for (const OptionSpec& spec : op.options) {
      if (!spec.choices.empty() && !spec.extension) define(enum_definition(op, spec));
    }
    define(options_struct(op));
    methods += method(op);
  }
  return text(
      "// Generated from the operator table.\n#pragma once\n\n#include <weftnn/builder.hpp>\n\nnamespace weftnn "
      "{{\n{}\n"
      "class MLGraphBuilder : public MLGraphBuilderBase {{\n public:\n  using MLGraphBuilderBase::MLGraphBuilderBase;\n"
      "{}}};\n\n}}  // namespace weftnn\n",
      types, methods);
}

}  // namespace weft::generate
