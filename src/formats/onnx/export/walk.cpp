#include "formats/onnx/export/walk.h"

#include <optional>
#include <utility>

#include "core/error.h"
#include "formats/onnx/export/conditions.h"

namespace weft::onnx::exporter {

const Rule* find_rule(std::string_view op) {
  static const Rules kTable = [] {
    Rules table;
    for (const auto family : {arithmetic_rules, elementwise_rules, gathering_rules, movement_rules, quantization_rules,
                              recurrent_rules, reduction_rules, resampling_rules, window_rules}) {
      table.merge(family());
    }
    return table;
  }();
  const auto found = kTable.find(op);
  return found != kTable.end() ? &found->second : nullptr;
}

Values Walk::write(const Block& block, const Values& arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) values_[block.parameters[i]] = arguments[i];
  for (const Operation& operation : block.operations) {
    Values operands;
    for (const std::optional<OperandId>& id : operation.inputs) operands.push_back(id ? value_of(*id) : Value());
    const Step s(writer_, graph_, operation, std::move(operands));
    try {
      const Values made =
          writer_.labelled(s.label, [&] { return operation.control ? write_control(s) : write_operator(s); });
      for (size_t i = 0; i < made.size(); ++i) values_[operation.outputs[i]] = made[i];
    } catch (const Error& error) {
      throw error.within(s.place());
    }
  }
  Values outputs;
  for (const OperandId id : block.results) outputs.push_back(value_of(id));
  return outputs;
}

Values Walk::write_checked(const Block& block, const Values& arguments) {
  Values results = write(block, arguments);
  if (!results.empty()) results[0] = provided_that(results[0], graph_, block);
  return results;
}

Values Walk::write_operator(const Step& s) {
  const Rule* rule = find_rule(s.op->name);
  if (rule == nullptr) fail(ErrorCode::kNotSupported, "exporting this operator to ONNX is not supported");
  Values results = (*rule)(s).values;
  for (size_t i = 0; i < results.size(); ++i) {
    // A bool stays one until something needs its number.
    const Element declared = element_of(s.result(i).type);
    if (results[i].type != Element::kBool || declared != Element::kUint8) results[i] = cast(results[i], declared);
  }
  return results;
}

Values Walk::write_control(const Step& s) {
  const Control::Kind kind = s.operation.control->kind;
  if (kind == Control::Kind::kReadSizes) {
    define_read_sizes(s);
    return {};
  }
  Values results = kind == Control::Kind::kBranch ? write_branch(s) : write_loop(s);
  for (size_t i = 0; i < results.size(); ++i) writer_.define_sizes(results[i], s.result(i).shape);
  return results;
}

void Walk::define_read_sizes(const Step& s) {
  const Shape& sizes = s.operation.control->sizes;
  const Value items = clip(reshape(cast(s.held(), Element::kInt64), {std::ssize(sizes)}), -kMaxReadSize, kMaxReadSize);
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    writer_.define_size(*sizes[i].name(), [items, i] { return gather(items, items.writer->size(i), 0); });
  }
}

Values Walk::write_branch(const Step& s) {
  const Control& control = *s.operation.control;
  const auto branch = [&](const Block& block) {
    return writer_.subgraph({}, types_of(block.results), [&](const Values&) { return write_checked(block, {}); });
  };
  return writer_.add("If", {cast(writer_.size(control.selector), Element::kBool)}, elements_of(s.operation.outputs),
                     {{"then_branch", branch(control.blocks[0])}, {"else_branch", branch(control.blocks[1])}});
}

/// ONNX's body also takes and gives a flag that says whether to go on.
Values Walk::write_loop(const Step& s) {
  const Control& control = *s.operation.control;
  const Block& block = control.blocks[0];
  const Type flag = {Element::kBool, {}};
  std::vector<Type> inputs = types_of(block.parameters);
  inputs.insert(inputs.begin() + 1, flag);
  const auto body = writer_.subgraph(inputs, concatenated({flag}, types_of(block.results)), [&](Values arguments) {
    arguments.erase(arguments.begin() + 1);
    const Values results = write_checked(block, arguments);
    return concatenated({writer_.size(control.proceed)}, results);
  });
  const Values start = {writer_.size(control.selector), cast(writer_.size(1), Element::kBool)};
  return writer_.add("Loop", concatenated(start, s.inputs()), elements_of(s.operation.outputs), {{"body", body}});
}

Value Walk::value_of(OperandId id) {
  Value& value = values_[id];
  if (!value) value = writer_.constant(graph_[id].constant.value());
  return value;
}

std::vector<Type> Walk::types_of(const std::vector<OperandId>& ids) const {
  std::vector<Type> types;
  for (const OperandId id : ids) types.push_back(type_of(graph_[id].descriptor));
  return types;
}

std::vector<Element> Walk::elements_of(const std::vector<OperandId>& ids) const {
  std::vector<Element> elements;
  for (const Type& type : types_of(ids)) elements.push_back(type.element);
  return elements;
}

}  // namespace weft::onnx::exporter
