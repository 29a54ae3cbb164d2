#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "formats/webnn/arguments.h"

namespace weft::webnn {
namespace {

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto kOperatorAliases = std::to_array<Alias>({{"", "identity"},
                                                        {"globalAveragePool", "averagePool2d"},
                                                        {"globalMaxPool", "maxPool2d"},
                                                        {"less", "lesser"},
                                                        {"lessOrEqual", "lesserOrEqual"}});
constexpr auto kOptionAliases = std::to_array<Alias>(
    {{"to", "dataType"}, {"k", "diagonal"}, {"repeats", "repetitions"}, {"roundingType", "outputShapeRounding"}});

template <typename Spec>
const Spec* find_spec(const std::vector<Spec>& specs, std::string_view key) {
  const std::string wanted = folded(key);
  const auto found = std::ranges::find_if(specs, [&](const Spec& spec) { return folded(spec.name) == wanted; });
  return found != specs.end() ? &*found : nullptr;
}

const OptionSpec* find_option(const Operator& op, std::string_view key) {
  const OptionSpec* spec = find_spec(op.options, key);
  const auto* alias = std::ranges::find(kOptionAliases, key, &Alias::first);
  return spec == nullptr && alias != kOptionAliases.end() ? find_spec(op.options, alias->second) : spec;
}

/// rustnn writes these for operators that have no such option.
bool says_nothing(const Operator& op, const json::Member& argument) {
  const std::string key = folded(argument.key);
  const bool is_zero = argument.value.is<Number>() && argument.value.number().as<double>() == 0;
  return key == "kind" || key == "hasscale" || key == "hasbias" ||
         (is_zero && (key == "batchdimensions" || (key == "axis" && op.name == "scatterND")));
}

/// rustnn writes an option that was left out as null, "" or []. But reducing over no axes is not reducing over all.
bool is_unset(const Operator& op, const OptionSpec* spec, const json::Value& value) {
  if (value.is_null() || (value.is<std::string>() && value.string().empty())) return true;
  if (!value.is<json::List>() || !value.list().empty()) return false;
  if (spec == nullptr) return true;
  if (spec->passing != Passing::kOptional) return false;
  return op.name == "squeeze" || !(op.extension || (spec->name == "axes" && spec->fallback.index() == 0));
}

Number read_number(const json::Value& value) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (!value.is<std::string>()) return value.number();
  if (value.string() == "NaN") return std::nan("");
  if (value.string() != "Infinity" && value.string() != "-Infinity") value.reject_as_not("a number");
  return value.string() == "Infinity" ? kInfinity : -kInfinity;
}

template <typename Read>
auto read_list(const json::Value& value, Read read) {
  std::vector<decltype(read(value))> items;
  for (const json::Value& item : value.list()) items.push_back(read(item));
  return items;
}

/// By the value's own type, where the kind leaves a choice. Whether that suits the option is left to the builder.
OptionValue read_option(OptionKind kind, const json::Value& value, const SizeReader& sizes) {
  using enum OptionKind;
  if (kind == kDataType) return parse_data_type(value);
  if (kind == kNumber) return read_number(value);
  if (kind == kFloats) return read_list(value, [](const json::Value& item) { return item.number().as<double>(); });
  if (kind == kChoices) return read_list(value, [](const json::Value& item) { return item.string(); });
  if (value.is<bool>()) return std::get<bool>(value.data);
  if (value.is<Number>()) return value.number();
  if (value.is<std::string>()) return value.string();
  if (value.is<json::Object>()) return Shape{sizes.read(value)};
  return read_list(value, [&](const json::Value& item) { return sizes.read(item); });
}

/// Converted ONNX models count axes from the end.
void resolve_negative_axes(OptionValue& axes, int64_t rank) {
  const auto counts_back = [&](int64_t axis) { return axis < 0 && axis >= -rank; };
  if (auto* axis = std::get_if<Number>(&axes); axis != nullptr && counts_back(axis->as<int64_t>())) {
    *axis = axis->as<double>() + static_cast<double>(rank);
  } else if (auto* list = std::get_if<Shape>(&axes)) {
    for (Dim& item : *list) item = counts_back(item.constant().value_or(0)) ? item + rank : item;
  }
}

/// One size of a reshape may be -1, or have a name that is new. It is then whatever the others leave.
Shape read_new_shape(const json::Value& value, const Shape& input, SizeReader& sizes) {
  const json::List& items = value.list();
  const auto open =
      std::ranges::find_if(items, [&](const json::Value& item) { return sizes.find(item).value_or(-1) == -1; });
  Shape shape;
  for (auto item = items.begin(); item != items.end(); ++item) shape.push_back(item == open ? 1 : sizes.read(*item));
  if (open == items.end()) return shape;
  Dim& size = shape[open - items.begin()];
  size = within(value.place, [&] { return floor_div(element_count(input), element_count(shape)); });
  if (open->is<json::Object>()) sizes.define((*open)["name"].string(), size);
  return shape;
}

/// A slice as ONNX spells it, with starts, ends, axes and steps.
Options read_onnx_slice(const json::Value& options, const Shape& input) {
  const auto rank = std::ssize(input);
  Shape starts(rank, 0);
  Shape sizes = input;
  Shape strides(rank, 1);
  const size_t count = options["ends"].list().size();
  for (size_t i = 0; i < count; ++i) {
    const auto item = [&](std::string_view key, int64_t fallback) {
      if (options.find(key) == nullptr) return fallback;
      if (options[key].list().size() != count) options[key].reject_as_not(text("{} items, as in ends", count));
      return options[key].list()[i].integer();
    };
    const int64_t given_axis = item("axes", static_cast<int64_t>(i));
    if (given_axis < -rank || given_axis >= rank) options.place.reject("slice: the input has no axis {}", given_axis);
    const int64_t axis = (given_axis + rank) % rank;
    const auto position = [&](int64_t index) -> Dim {
      if (index >= kUnbounded) return input[axis];
      return index < 0 ? max(input[axis] + std::max(index, -kUnbounded), 0) : min(input[axis], index);
    };
    starts[axis] = position(item("starts", 0));
    sizes[axis] = max(position(item("ends", 0)) - starts[axis], 0);
    strides[axis] = item("steps", 1);
  }
  return {{"starts", starts}, {"sizes", sizes}, {"strides", strides}};
}

}  // namespace

const Operator& operator_of(const json::Value& node) {
  static const auto kByFoldedName = [] {
    std::map<std::string, const Operator*> operators;
    for (const Operator& op : all_operators()) operators[folded(op.name)] = &op;
    for (const auto& [alias, name] : kOperatorAliases) operators.emplace(folded(alias), find_operator(name));
    return operators;
  }();
  const json::Value& name = node["op"];
  const auto found = kByFoldedName.find(folded(name.string()));
  if (found == kByFoldedName.end()) {
    fail(ErrorCode::kNotSupported, "{}: the operator {} is not supported", name.place, quote(name.string()));
  }
  // The ONNX converter's spelling of Unsqueeze.
  const json::Value* options = node.find("options");
  const bool adds_axes = found->second->name == "expand" && options != nullptr &&
                         !options->list_or_empty("axes").empty() && options->find("newShape") == nullptr;
  return adds_axes ? *find_operator("unsqueeze") : *found->second;
}

Arguments read_arguments(const Operator& op, const json::Value& node, const Shape& input, SizeReader& sizes) {
  const json::Object& named = node.object_or_empty("options");
  const bool is_onnx_slice = op.name == "slice" && std::ranges::count(named, "ends", &json::Member::key) > 0;
  Arguments arguments;
  if (is_onnx_slice) arguments.options = read_onnx_slice(node["options"], input);

  for (const json::Member& argument : named) {
    const auto& [key, value] = argument;
    const OptionSpec* spec = find_option(op, key);
    if (is_unset(op, spec, value)) continue;
    if (is_onnx_slice && (key == "starts" || key == "ends" || key == "axes" || key == "steps")) continue;
    if (key == "label") {
      arguments.label = value.string();
    } else if (const OperandSpec* operand = find_spec(op.operands, key)) {
      arguments.operands.emplace_back(operand - op.operands.data(), &value);
    } else if (spec == nullptr) {
      if (!says_nothing(op, argument)) arguments.options.emplace_back(key, true);  // for the builder to refuse
    } else if (op.name == "reshape") {
      arguments.options.emplace_back(spec->name, read_new_shape(value, input, sizes));
    } else {
      OptionValue& option = arguments.options.emplace_back(spec->name, read_option(spec->kind, value, sizes)).second;
      const int64_t added = op.name == "unsqueeze" ? std::ssize(value.list()) : 0;
      if (spec->name == "axis" || spec->name == "axes") resolve_negative_axes(option, std::ssize(input) + added);
    }
  }
  return arguments;
}

}  // namespace weft::webnn
