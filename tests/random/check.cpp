#include "random/check.h"

#include <algorithm>
#include <cstring>

#include "backends/cpu/cpu.h"
#include "core/error.h"

namespace weft::random_graphs {
namespace {

std::vector<Tensor> run(const Backend& backend, const Case& drawn, const Bindings& bindings) {
  constexpr int kUnwritten = 0xA5;  // or memory that the last run freed might hold the right answer
  std::vector<const std::byte*> inputs;
  for (const Tensor& input : drawn.inputs) inputs.push_back(input.data());
  std::vector<Tensor> results;
  std::vector<std::byte*> outputs;
  for (const Estimate& output : drawn.outputs) {
    outputs.push_back(results.emplace_back(output.value.type(), output.value.extents()).data());
    std::memset(outputs.back(), kUnwritten, output.value.byte_size());
  }
  backend.compile(drawn.graph)->run(bindings, inputs, outputs);
  return results;
}

bool same_bits(const Tensor& a, const Tensor& b) { return std::memcmp(a.data(), b.data(), a.byte_size()) == 0; }

/// How far an element lies outside its bound: 0 if it is inside, and infinite where that isn't a matter of degree.
double excess(Number found, Number expected, Interval bound, DataType type) {
  if (bound.is_unknown()) return 0;
  if (!is_float(type)) {
    return found.as<int64_t>() == expected.as<int64_t>() && found.as<uint64_t>() == expected.as<uint64_t>() ? 0
                                                                                                            : kInfinity;
  }
  const auto x = found.as<double>();
  if (bound.contains(x)) return 0;
  return std::isfinite(x) && bound.is_finite() ? std::max(bound.low - x, x - bound.high) : kInfinity;
}

void check_bounds(const Tensor& found, const Estimate& expected, OperandId id) {
  if (same_bits(found, expected.value)) return;
  int64_t wrong = 0;
  int64_t worst = 0;
  double most = 0;
  for (int64_t i = 0; i < found.size(); ++i) {
    const double by = excess(found.at(i), expected.value.at(i), expected.bounds[i], found.type());
    wrong += by > 0 ? 1 : 0;
    if (by <= most) continue;
    most = by;
    worst = i;
  }
  if (wrong == 0) return;
  fail("{} of the {} elements of v{} are wrong. The worst, at {}, is {}, but should be {}, within [{}, {}]", wrong,
       found.size(), static_cast<size_t>(id), worst, found.at(worst), expected.value.at(worst),
       expected.bounds[worst].low, expected.bounds[worst].high);
}

void check_bits(const Tensor& found, const Tensor& alone, OperandId id) {
  const std::byte* first = std::mismatch(found.data(), found.data() + found.byte_size(), alone.data()).first;
  if (first == found.data() + found.byte_size()) return;
  const int64_t i = (first - found.data()) * found.size() / found.byte_size();
  fail("element {} of v{} is {}, but has other bits on one thread: {}", i, static_cast<size_t>(id), found.at(i),
       alone.at(i));
}

std::string describe(const Graph& graph, OperandId id) {
  const OperandInfo& operand = graph[id];
  const std::string name = text("v{} {}", static_cast<size_t>(id), operand.descriptor);
  if (!operand.constant) return name;
  return operand.constant->size() == 1 ? text("{} = {}", name, operand.constant->at(0)) : name + " constant";
}

void check_on(std::string_view isa, bool optimize, const Case& drawn, const Bindings& bindings) {
  std::vector<Tensor> alone;
  for (const int threads : {1, 2, 5}) {
    const auto backend = cpu::make_backend({threads, std::string(isa), optimize, drawn.cache_bytes});
    try {
      const std::vector<Tensor> found = run(*backend, drawn, bindings);
      for (size_t i = 0; i < found.size(); ++i) {
        const OperandId id = drawn.graph.outputs[i];
        threads == 1 ? check_bounds(found[i], drawn.outputs[i], id) : check_bits(found[i], alone[i], id);
      }
      if (threads == 1) alone = found;
    } catch (const Error& error) {
      throw error.within(text("{} with passes {}", backend->description(), optimize ? "on" : "off"));
    }
  }
}

}  // namespace

void check(const Case& drawn) {
  std::vector<Extents> extents;
  for (const Tensor& input : drawn.inputs) extents.push_back(input.extents());
  const Bindings bindings = drawn.graph.signature.bind(extents);
  for (const std::string_view isa : cpu::available_isas()) {
    for (const bool optimize : {false, true}) check_on(isa, optimize, drawn, bindings);
  }
}

std::string listing(const Graph& graph) {
  const auto describe_all = [&](const auto& ids) {
    std::vector<std::string> described;
    for (const std::optional<OperandId> id : ids) described.push_back(id ? describe(graph, *id) : "none");
    return join(described);
  };
  std::string lines;
  for (const auto& [call, inputs, outputs, control] : graph.operations) {
    lines += text("  {} = {}({})", describe_all(outputs), call.op->name, describe_all(inputs));
    for (size_t i = 0; i < call.options.size(); ++i) {
      const auto print = [&]<typename T>(const T& value) {
        if constexpr (!std::is_same_v<T, std::monostate>) lines += text(" {}={}", call.op->options[i].name, value);
      };
      std::visit(print, call.options[i]);
    }
    lines += '\n';
  }
  return lines + text("  outputs: {}\n", describe_all(graph.outputs));
}

}  // namespace weft::random_graphs
