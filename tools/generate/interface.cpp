#include <algorithm>
#include <cctype>
#include <utility>

#include "generate.h"
#include "ops/arguments.h"

namespace weft::generate {
namespace {

std::vector<Argument> arguments(const Operator& op, bool optional) {
  std::vector<Argument> found;
  for (const OperandSpec& spec : op.operands) {
    if ((spec.passing == Passing::kOptional) == optional) found.push_back({.name = spec.name, .operand = &spec});
  }
  for (const OptionSpec& spec : op.options) {
    if ((spec.passing == Passing::kOptional) == optional) found.push_back({.name = spec.name, .option = &spec});
  }
  return found;
}

}  // namespace

std::vector<Argument> positional_arguments(const Operator& op) { return arguments(op, false); }

std::vector<Argument> dictionary_members(const Operator& op) {
  std::vector<Argument> members = arguments(op, true);
  std::erase_if(members, [](const Argument& member) { return member.option != nullptr && member.option->extension; });
  // The specification lists operands first, except for the convolutions' bias.
  if (op.name.starts_with("conv")) std::ranges::stable_partition(members, &Argument::option);
  return members;
}

std::string dictionary_name(const Operator& op) {
  if (dictionary_members(op).empty()) return "Operator";
  if (op.extension) return pascal_case(op.name);
  if (op.name.starts_with("arg")) return "ArgMinMax";
  if (op.name.ends_with("Pool2d")) return "Pool2d";
  for (const std::string_view family : {"gather", "reduce", "scatter"}) {
    if (op.name.starts_with(family)) return pascal_case(family);
  }
  return pascal_case(op.name);
}

std::string accepted(const OperandSpec& spec) {
  const std::vector<DataType> types = list_types(spec.types);
  const std::string type = spec.same_type_as.empty() ? join(types) : text("the type of `{}`", spec.same_type_as);
  const auto [min, max] = spec.ranks;
  return text("{} of rank {}: {}", spec.passing == Passing::kSequence ? "Operands" : "An operand",
              min == max ? text("{}", min) : text("{} to {}", min, max), type);
}

std::string accepted(const OptionSpec& spec) {
  switch (spec.kind) {
    using enum OptionKind;
    case kBool: return "true or false";
    case kUnsigned: return "An unsigned integer";
    case kSigned: return "An integer";
    case kDouble: return "A finite number";
    case kNumber: return "A number, exact to 64 bits";
    case kChoice: return "One of " + join(spec.choices);
    case kChoices: return "A list, each one of " + join(spec.choices);
    case kDataType: return "A data type";
    case kIntegers: return "A list of unsigned integers";
    case kSize: return "A size, which may be named";
    case kSizes: return "A list of sizes, which may be named";
    case kFloats: return "A list of finite numbers";
    case kSplits: break;
  }
  return "A count of equal parts, or a list of sizes";
}

std::string snake_case(std::string_view name) {
  std::string snake;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool ends_nan = name.substr(0, i + 1).ends_with("NaN");
    if (i > 0 && std::isupper(name[i]) && !std::isupper(name[i - 1]) && !ends_nan) snake += '_';
    snake += static_cast<char>(std::tolower(name[i]));
  }
  return snake;
}

std::string pascal_case(std::string_view name) {
  std::string pascal;
  bool starts_word = true;
  for (const char letter : name) {
    if (letter != '-') pascal += starts_word ? static_cast<char>(std::toupper(letter)) : letter;
    starts_word = letter == '-';
  }
  return pascal;
}

}  // namespace weft::generate
