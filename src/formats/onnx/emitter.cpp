#include "formats/onnx/emitter.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "backends/reference/reference.h"
#include "core/error.h"

namespace weft::onnx {
namespace {

/// Enough for any list of sizes, bounds or paddings. Larger constants are the compiler's to fold.
constexpr int64_t kMaxFoldedElements = 64;

bool is_small(const Descriptor& descriptor) {
  const std::optional<Extents> extents = constant_extents(descriptor.shape);
  return extents && element_count(*extents) <= kMaxFoldedElements;
}

bool is_symbolic(const OptionValue& option) {
  const Shape* shape = std::get_if<Shape>(&option);
  return shape != nullptr && !constant_extents(*shape);
}

bool is_signed_index(DataType type) { return type == DataType::kInt32 || type == DataType::kInt64; }

bool only_moves_elements(std::string_view op) {
  constexpr auto kOps = std::to_array<std::string_view>(
      {"concat", "expand", "gather", "reshape", "reverse", "slice", "split", "tile", "transpose"});
  return std::ranges::count(kOps, op) > 0;
}

void inherit_emulated_types(std::string_view op, const Arguments& operands, Values& results) {
  for (const auto& operand : operands) {
    if (!operand || operand->emulates == Emulated::kNone) continue;
    // Wider floats are more precise, but wider integers would not wrap.
    if (is_integer(operand->emulates) && !only_moves_elements(op)) {
      fail(ErrorCode::kNotSupported, "arithmetic on {} is not supported", operand->emulates);
    }
    for (Value& result : results) {
      if (result.type == operand->type) result.emulates = operand->emulates;
    }
  }
}

std::optional<Shape> whole_elements(const Tensor& tensor) {
  Shape elements;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto whole = tensor.at(i).as<int64_t>();
    if (static_cast<double>(whole) != tensor.at(i).as<double>()) return std::nullopt;
    elements.emplace_back(whole);
  }
  return elements;
}

}  // namespace

const Value& as_tensor(const Value& value) {
  if (value.sequence) fail(ErrorCode::kNotSupported, "a sequence is not supported here, only a tensor");
  return value;  // NOLINT(bugprone-return-const-ref-from-parameter): it only checks, as std::min only chooses
}

Value Emitter::constant(Tensor tensor) {
  Value value{tensor.descriptor(), builder_.constant(tensor)};
  if (is_small(value) && value.type != DataType::kUint64) value.elements = whole_elements(tensor);
  value.constant = std::move(tensor);
  return value;
}

Value Emitter::sizes(const Descriptor& descriptor, const Shape& elements) {
  if (const std::optional<Extents> numbers = constant_extents(elements)) {
    const std::vector<Number> values(numbers->begin(), numbers->end());
    return constant(Tensor::of(descriptor.type, evaluate(descriptor.shape, {}), values));
  }
  // The builder drops these calls unless something reads the value as data.
  const Value list = call("sizes", {}, {{"values", elements}});
  Value value = cast(reshape(list, descriptor.shape), descriptor.type);
  value.elements = elements;
  return value;
}

Shape Emitter::read_sizes(const Value& integers) {
  // A list of sizes is a Concat of Unsqueezes of Casts. PyTorch then reorders a list of pads in several steps.
  constexpr int kMaxDepth = 16;
  return integers.elements ? *integers.elements : trace_sizes(integers.id, kMaxDepth);
}

/// Looks through the operations that only put a list together. Its known items then stay known, and an unknown one has
/// the same name in every list that holds it.
Shape Emitter::trace_sizes(OperandId id, int depth) {
  const Graph& graph = builder_.graph();
  const auto& [type, shape] = graph[id].descriptor;
  if (element_count(shape) == 0) return {};
  if (const std::optional<Tensor>& constant = graph[id].constant) {
    if (std::optional<Shape> elements = whole_elements(constant->loaded())) return *std::move(elements);
  }
  const auto source = std::find_if(graph.operations.rbegin(), graph.operations.rend(),
                                   [&](const Operation& operation) { return operation.outputs == std::vector{id}; });
  if (source == graph.operations.rend() || depth == 0 || !is_small({type, shape}))
    return builder_.read_sizes(id, label_);
  const std::string_view op = source->call.op->name;
  if (op == "sizes") return source->call.sizes("values");
  const bool widens =
      op == "cast" && type == DataType::kInt64 && is_signed_index(graph[source->inputs[0].value()].descriptor.type);
  const bool reorders = (op == "transpose" || op == "reverse" || op == "slice") && is_signed_index(type) &&
                        std::ranges::none_of(source->call.options, is_symbolic);
  if (!widens && !reorders && op != "reshape" && op != "identity" && (op != "concat" || shape.size() != 1)) {
    return builder_.read_sizes(id, label_);
  }
  if (!is_small(graph[source->inputs[0].value()].descriptor)) return builder_.read_sizes(id, label_);
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): reading adds operations, which may move this one
  const Operation operation = *source;
  Shape elements;
  for (const std::optional<OperandId>& part : operation.inputs) {
    elements = concatenated(std::move(elements), trace_sizes(part.value(), depth - 1));
  }
  if (!reorders) return elements;
  Value list{graph[operation.inputs[0].value()].descriptor};
  list.elements = std::move(elements);
  return fold_movement(operation, {list}).at(0).elements.value();
}

Values Emitter::call_many(std::string_view op, const Arguments& operands, const Options& options) {
  Operands ids;
  for (const auto& operand : operands) ids.push_back(operand ? std::optional(operand->id) : std::nullopt);
  const std::vector<OperandId> outputs = builder_.call(op, std::move(ids), options, label_);

  const Operation operation = builder_.graph().operations.back();  // a copy, since folding adds more
  Values results = fold(operation, operands);
  if (results.empty()) {
    for (const OperandId id : outputs) results.push_back({builder_.graph()[id].descriptor, id});
  }
  inherit_emulated_types(op, operands, results);
  return results;
}

Value Emitter::reshape(const Value& x, const Shape& shape) {
  return x.shape == shape ? x : call("reshape", {x}, {{"newShape", shape}});
}

Value Emitter::expand(const Value& x, const Shape& shape) {
  return x.shape == shape ? x : call("expand", {x}, {{"newShape", shape}});
}

Value Emitter::cast(const Value& x, DataType type) {
  return x.type == type ? x : call("cast", {x}, {{"dataType", type}});
}

void Emitter::require(const Dim& found, Relation relation, const Dim& limit, std::string_view subject) {
  builder_.require({found, relation, limit, text("{}: {}", place(), subject)});
}

Values Emitter::fold(const Operation& operation, const Arguments& operands) {
  const auto is_known = [](const auto& x) { return !x || (is_small(*x) && (x->constant || x->elements)); };
  const auto is_small_result = [&](OperandId id) { return is_small(builder_.graph()[id].descriptor); };
  if (operation.call.op->random || !std::ranges::all_of(operands, is_known) ||
      !std::ranges::all_of(operation.outputs, is_small_result) ||
      std::ranges::any_of(operation.call.options, is_symbolic)) {
    return {};
  }
  if (std::ranges::all_of(operands, [](const auto& x) { return !x || x->constant; })) {
    return fold_constants(operation, operands);
  }
  if (!std::ranges::all_of(operands, [](const auto& x) { return x && x->elements; })) return {};
  if (only_moves_elements(operation.call.op->name)) return fold_movement(operation, operands);
  const std::optional<Value> result = fold_arithmetic(operation, operands);
  return result ? Values{*result} : Values{};
}

Values Emitter::fold_constants(const Operation& operation, const Arguments& operands) {
  std::vector<std::optional<Tensor>> inputs;
  for (const auto& operand : operands) inputs.push_back(operand ? operand->constant : std::nullopt);
  inputs.resize(operation.inputs.size());
  Values results;
  for (Tensor& result : reference::evaluate(builder_.graph(), operation, inputs, {})) {
    results.push_back(constant(std::move(result)));
  }
  return results;
}

/// Runs the operator on the elements' positions in a pool, and looks up where they went.
Values Emitter::fold_movement(const Operation& operation, const Arguments& operands) {
  constexpr size_t kMaxPool = 128;  // every type can count this far
  const bool has_indices = operation.call.op->name == "gather";
  Shape pool;
  std::vector<std::optional<Tensor>> inputs;
  for (const auto& operand : std::span(operands).first(has_indices ? 1 : operands.size())) {
    Tensor positions(operand->type, evaluate(operand->shape, {}));
    for (int64_t i = 0; i < positions.size(); ++i) positions.set(i, std::ssize(pool) + i);
    inputs.emplace_back(std::move(positions));
    pool = concatenated(std::move(pool), *operand->elements);
  }
  if (has_indices) inputs.push_back(operands[1]->constant);
  if (pool.size() > kMaxPool || !inputs.back()) return {};

  Values results;
  for (const Tensor& positions : reference::evaluate(builder_.graph(), operation, inputs, {})) {
    Shape elements;
    for (int64_t i = 0; i < positions.size(); ++i) elements.push_back(pool[positions.at(i).as<int64_t>()]);
    results.push_back(sizes(positions.descriptor(), elements));
  }
  return results;
}

std::optional<Value> Emitter::fold_arithmetic(const Operation& operation, const Arguments& operands) {
  const std::string_view op = operation.call.op->name;
  const Descriptor result = builder_.graph()[operation.outputs[0]].descriptor;
  const Value& x = *operands[0];
  if (is_float(x.type)) return std::nullopt;
  // A size stays known as a float, for the sake of Range, but no float arithmetic is done on it.
  if (op == "cast" && (is_signed_index(result.type) || result.type == DataType::kFloat32)) {
    return sizes(result, *x.elements);
  }
  if (is_signed_index(result.type) && element_count(result.shape) == 1) {
    if (op == "reduceProduct") return sizes(result, {element_count(*x.elements)});
    if (op == "reduceSum") return sizes(result, {std::accumulate(x.elements->begin(), x.elements->end(), Dim(0))});
  }
  const bool may_wrap = !is_signed_index(operands.back()->type) && !operands.back()->is_bool;
  const ElementRule rule = find_element_rule(op);
  return rule == nullptr || may_wrap ? std::nullopt : fold_elements(rule, operands, result);
}

std::optional<Value> Emitter::fold_elements(ElementRule rule, const Arguments& operands, const Descriptor& result) {
  if (!is_small(result)) return std::nullopt;
  std::vector<Shape> arguments(element_count(evaluate(result.shape, {})));
  for (const auto& operand : operands) {
    if (!operand->elements || is_float(operand->type)) return std::nullopt;
    const Shape elements = expand(*operand, result.shape).elements.value();
    for (size_t i = 0; i < elements.size(); ++i) arguments[i].push_back(elements[i]);
  }
  Shape elements(arguments.size());
  std::ranges::transform(arguments, elements.begin(), rule);
  return sizes(result, elements);
}

}  // namespace weft::onnx
