// <weftnn/operators.h>: a typed function for each operator, inline over weftnn_builder_call.

#include <set>

#include "core/error.h"
#include "generate.h"

namespace weft::generate {
namespace {

struct CType {
  std::string_view name;
  std::string_view maker;  ///< The weftnn_option_* function that takes it.
};

/// A plain number or bool will do only where zero, which a cleared struct holds, is also the default.
bool can_be_plain(const OptionSpec& spec) {
  if (spec.passing == Passing::kPositional) return true;
  if (const auto* flag = std::get_if<bool>(&spec.fallback)) return !*flag;
  const auto* number = std::get_if<Number>(&spec.fallback);
  return number != nullptr && number->as<double>() == 0;
}

CType option_type(const OptionSpec& spec) {
  constexpr CType kAnyNumber = {"weftnn_number", "number"};
  const bool plain = can_be_plain(spec);
  switch (spec.kind) {
    using enum OptionKind;
    case kBool: return plain ? CType{"bool", "bool"} : CType{"weftnn_flag", "flag"};
    case kSize:
    case kUnsigned: return plain ? CType{"uint32_t", "int"} : kAnyNumber;
    case kSigned: return plain ? CType{"int32_t", "int"} : kAnyNumber;
    case kDouble: return plain ? CType{"double", "real"} : kAnyNumber;
    case kNumber: return kAnyNumber;
    case kChoice: return {"const char*", "word"};
    case kChoices: return {"weftnn_words", "words"};
    case kDataType: return {"weftnn_data_type", "data_type"};
    case kIntegers:
    case kSizes: return {"weftnn_sizes", spec.passing == Passing::kPositional ? "shape" : "sizes"};
    case kFloats: return {"weftnn_reals", "reals"};
    case kSplits: return {"weftnn_splits", "splits"};
  }
  fail("the option {} has no type in C", spec.name);
}

std::string declaration(const Argument& argument) {
  const std::string name = snake_case(argument.name);
  if (argument.option != nullptr) return text("{} {}", option_type(*argument.option).name, name);
  return (argument.operand->passing == Passing::kSequence ? "weftnn_operands " : "const weftnn_operand* ") + name;
}

std::string struct_name(const Operator& op) { return text("weftnn_{}_options", snake_case(dictionary_name(op))); }

std::string c_options_struct(const Operator& op) {
  std::string members;
  for (const Argument& member : dictionary_members(op)) {
    const bool has_choices = member.option != nullptr && !member.option->choices.empty();
    members += text("  {};{}\n", declaration(member), has_choices ? "  // " + join(member.option->choices) : "");
  }
  return text("\ntypedef struct {0} {{\n{1}  const char* label;\n}} {0};\n", struct_name(op), members);
}

std::string function(const Operator& op) {
  std::vector<std::string> parameters = {"weftnn_builder* builder"};
  std::vector<std::string> operands;
  std::vector<std::string> options;
  const auto pass = [&](const Argument& argument, std::string_view holder) {
    const std::string value = text("{}{}", holder, snake_case(argument.name));
    if (argument.operand != nullptr) return operands.push_back(value);
    options.push_back(text("weftnn_option_{}(\"{}\", {})", option_type(*argument.option).maker, argument.name, value));
  };
  for (const Argument& argument : positional_arguments(op)) {
    parameters.push_back(declaration(argument));
    pass(argument, "");
  }
  for (const Argument& member : dictionary_members(op)) pass(member, "given.");
  parameters.push_back(text("const {}* options", struct_name(op)));
  parameters.emplace_back(op.sequence_result ? "weftnn_operands* results" : "const weftnn_operand** result");

  std::string body = text("  {} given;\n  weftnn_copy_or_clear(&given, options, sizeof given);\n", struct_name(op));
  std::string arguments = "NULL, 0";
  if (!operands.empty() && op.operands[0].passing == Passing::kSequence) {
    arguments = text("{0}.items, {0}.count", operands[0]);
  } else if (!operands.empty()) {
    body += text("  const weftnn_operand* const operands[] = {{{}}};\n", join(operands));
    arguments = text("operands, {}", operands.size());
  }
  if (!options.empty()) body += text("  const weftnn_option list[] = {{\n      {}}};\n", join(options, ",\n      "));
  return text(
      "\nstatic inline weftnn_status weftnn_builder_{}(\n    {}) {{\n{}"
      "  return weftnn_builder_call{}(builder, \"{}\", {}, {}, {}, given.label, {});\n}}\n",
      snake_case(op.name), join(parameters, ",\n    "), body, op.sequence_result ? "" : "_one", op.name, arguments,
      options.empty() ? "NULL" : "list", options.size(), op.sequence_result ? "results" : "result");
}

}  // namespace

std::string c_header() {
  std::string header =
      "// Generated from the operator table. Null options, and members that are zero, stand for the defaults.\n"
      "#pragma once\n\n#include <weftnn/options.h>\n\n// NOLINTBEGIN\n";
  std::set<std::string> structs;
  for (const Operator& op : all_operators()) {
    if (const auto [definition, is_new] = structs.insert(c_options_struct(op)); is_new) header += *definition;
    header += function(op);
  }
  return header + "\n// NOLINTEND\n";
}

}  // namespace weft::generate
