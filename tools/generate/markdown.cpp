// operators.md: the operator reference.

#include "generate.h"

namespace weft::generate {
namespace {

std::string default_value(const OptionSpec& spec) {
  if (spec.passing != Passing::kOptional) return "required";
  return std::visit(
      []<typename T>(const T& value) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "optional";
        } else {
          return text("`{}`", value);
        }
      },
      spec.fallback);
}

std::string section(const Operator& op) {
  std::string parameters;
  for (const Argument& argument : positional_arguments(op)) parameters += text("{}, ", argument.name);
  std::string rows;
  for (const OperandSpec& spec : op.operands) {
    rows += text("| `{}` | {} | {} |\n", spec.name, accepted(spec),
                 spec.passing == Passing::kOptional ? "optional" : "required");
  }
  for (const OptionSpec& spec : op.options) {
    rows += text("| `{}`{} | {} | {} |\n", spec.name, spec.extension ? " (extension)" : "", accepted(spec),
                 default_value(spec));
  }
  return text("\n## {0}{1}\n\n`{0}({2}options)` gives {3}.\n\n| Argument | Takes | Default |\n| --- | --- | --- |\n{4}",
              op.name, op.extension ? " (extension)" : "", parameters,
              op.sequence_result ? "a list of operands" : "an operand", rows);
}

}  // namespace

std::string markdown_reference() {
  std::string page =
      "# Operators\n\nGenerated from the operator table. Names are as in C++; C and Python use snake_case. Every "
      "operator also takes a `label` for its errors. Extensions are not in the WebNN specification, and C and C++ "
      "take an extension option only in the call by name.\n";
  for (const Operator& op : all_operators()) page += section(op);
  return page;
}

}  // namespace weft::generate
