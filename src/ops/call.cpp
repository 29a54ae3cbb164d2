#include "ops/call.h"

#include <algorithm>

#include "core/error.h"

namespace weft {

std::string Call::place() const {
  return label.empty() ? std::string(op->name) : text("{} {}", op->name, quote(label));
}

size_t Call::operand_index(std::string_view name) const {
  const auto spec = std::ranges::find(op->operands, name, &OperandSpec::name);
  ensure(spec != op->operands.end(), "an operand that is asked for is in the operator table");
  return spec - op->operands.begin();
}

const OptionValue& Call::option(std::string_view name) const {
  const auto spec = std::ranges::find(op->options, name, &OptionSpec::name);
  ensure(spec != op->options.end(), "an option that is asked for is in the operator table");
  return options[spec - op->options.begin()];
}

Dim Call::size(std::string_view name) const {
  return std::holds_alternative<Number>(option(name)) ? integer(name) : sizes(name)[0];
}

Axes Call::axes_or(std::string_view name, Axes fallback) const {
  if (!has_option(name)) return fallback;
  const Extents axes = integers(name);
  return {axes.begin(), axes.end()};
}

}  // namespace weft
