#include "ops/arguments.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <string>

#include "core/error.h"
#include "ops/check.h"

namespace weft {
namespace {

template <typename Integer>
bool fits(double value) {
  using Limits = std::numeric_limits<Integer>;
  return value == std::trunc(value) && value >= Limits::min() && value <= Limits::max();
}

bool is_finite(double value) { return std::isfinite(value); }

bool is_unsigned(const Dim& dim) { return std::in_range<uint32_t>(dim.constant().value_or(-1)); }

bool is_number(const OptionValue& value, bool (*accept)(double)) {
  const auto* number = std::get_if<Number>(&value);
  return number != nullptr && accept(number->as<double>());
}

template <typename Item, typename Accept>
bool is_list(const OptionValue& value, Accept accept) {
  const auto* items = std::get_if<std::vector<Item>>(&value);
  return items != nullptr && std::ranges::all_of(*items, accept);
}

std::string describe(const OptionValue& value) {
  return std::visit(
      []<typename T>(const T& held) -> std::string {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return "missing";
        } else if constexpr (std::is_same_v<T, std::string>) {
          return quote(held);
        } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
          std::vector<std::string> quoted(held.size());
          std::ranges::transform(held, quoted.begin(), quote);
          return text("{}", quoted);
        } else {
          return text("{}", held);
        }
      },
      value);
}

void check_option(const OptionSpec& spec, const OptionValue& value) {
  const auto expect = [&](bool holds, std::string_view allowed) {
    if (!holds) fail("{} is {}, but must be {}", spec.name, describe(value), allowed);
  };
  const bool is_sizes = std::holds_alternative<Shape>(value);
  const auto* word = std::get_if<std::string>(&value);
  const auto* type = std::get_if<DataType>(&value);
  const auto is_choice = [&](const std::string& item) { return std::ranges::count(spec.choices, item) > 0; };
  switch (spec.kind) {
    using enum OptionKind;
    case kBool: return expect(std::holds_alternative<bool>(value), "true or false");
    case kUnsigned: return expect(is_number(value, fits<uint32_t>), "an integer from 0 to 4294967295");
    case kSigned: return expect(is_number(value, fits<int32_t>), "an integer from -2147483648 to 2147483647");
    case kDouble: return expect(is_number(value, is_finite), "a finite number");
    case kNumber: return expect(std::holds_alternative<Number>(value), "a number");
    case kChoice: return expect(word != nullptr && is_choice(*word), "one of " + join(spec.choices));
    case kDataType: return expect(type != nullptr && !is_packed(*type), "one of " + join(kDataTypes));
    case kIntegers: return expect(is_list<Dim>(value, is_unsigned), "a list of fixed integers from 0 to 4294967295");
    case kSizes: return expect(is_sizes, "a list of sizes");
    case kFloats: return expect(is_list<double>(value, is_finite), "a list of finite numbers");
    case kSplits: return expect(is_sizes || is_number(value, fits<uint32_t>), "a count or a list of sizes");
    case kSize:
      return expect(is_sizes ? std::get<Shape>(value).size() == 1 : is_number(value, fits<uint32_t>),
                    "an integer from 0 to 4294967295, or one named size");
    case kChoices: return expect(is_list<std::string>(value, is_choice), "a list of items from " + join(spec.choices));
  }
}

template <typename Spec>
std::string names(const std::vector<Spec>& specs) {
  std::vector<std::string_view> listed(specs.size());
  std::ranges::transform(specs, listed.begin(), &Spec::name);
  return listed.empty() ? "none" : join(listed);
}

void check_operand(const OperandSpec& spec, std::string_view name, const Descriptor* operand) {
  if (operand == nullptr) {
    if (spec.passing != Passing::kOptional) fail("the operand {} is missing", name);
    return;
  }
  if (!spec.types.contains(operand->type)) {
    const std::vector<DataType> allowed = list_types(spec.types);
    fail("{} has the data type {}, but must have {}{}", name, operand->type, allowed.size() > 1 ? "one of " : "",
         join(allowed));
  }
  if (const auto [min, max] = spec.ranks; operand->rank() < min || operand->rank() > max) {
    fail("{} has the shape {}, but its rank must be {}", name, operand->shape,
         min == max ? text("{}", min) : text("{} to {}", min, max));
  }
}

void check_sequence(const OperandSpec& spec, std::span<const Descriptor* const> items) {
  if (items.empty() || std::ssize(items) > kMaxTensorCount) {
    fail("{} has {} items, but must have 1 to {}", spec.name, items.size(), kMaxTensorCount);
  }
  for (size_t i = 0; i < items.size(); ++i) check_operand(spec, text("{}[{}]", spec.name, i), items[i]);
}

}  // namespace

std::vector<OptionValue> resolve_options(const Operator& op,
                                         std::span<const std::pair<std::string_view, OptionValue>> given) {
  std::vector<OptionValue> values(op.options.size());
  for (const auto& [name, value] : given) {
    const auto spec = std::ranges::find(op.options, name, &OptionSpec::name);
    if (spec == op.options.end()) fail("there is no option {}; the operator takes {}", quote(name), names(op.options));
    OptionValue& slot = values[spec - op.options.begin()];
    if (slot.index() != 0) fail("{} is given twice", name);
    slot = value;
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const OptionSpec& spec = op.options[i];
    if (values[i].index() == 0 && spec.passing == Passing::kOptional) {
      values[i] = spec.fallback;
    } else {
      check_option(spec, values[i]);
    }
  }
  return values;
}

void check_operands(const Operator& op, std::span<const Descriptor* const> operands) {
  const std::vector<OperandSpec>& specs = op.operands;
  if (!specs.empty() && specs[0].passing == Passing::kSequence) return check_sequence(specs[0], operands);
  if (operands.size() > specs.size())
    fail("found {} operands, but the operator takes {}", operands.size(), names(specs));
  for (size_t i = 0; i < specs.size(); ++i) {
    const Descriptor* operand = i < operands.size() ? operands[i] : nullptr;
    check_operand(specs[i], specs[i].name, operand);
    if (operand == nullptr || specs[i].same_type_as.empty()) continue;
    const auto model = std::ranges::find(specs, specs[i].same_type_as, &OperandSpec::name);
    if (const DataType type = operands[model - specs.begin()]->type; operand->type != type) {
      fail("{} has the data type {}, but must have that of {}, {}", specs[i].name, operand->type, model->name, type);
    }
  }
}

std::vector<DataType> list_types(TypeSet types) {
  const auto is_member = [&](DataType type) { return types.contains(type); };
  std::vector<DataType> listed;
  std::ranges::copy_if(kDataTypes, std::back_inserter(listed), is_member);
  std::ranges::copy_if(kPackedTypes, std::back_inserter(listed), is_member);
  return listed;
}

}  // namespace weft
