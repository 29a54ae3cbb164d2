#include "differential/harness.h"

#include <algorithm>
#include <array>
#include <map>
#include <random>
#include <set>
#include <string>

#include "api/model.h"
#include "backends/cpu/cpu.h"
#include "backends/reference/reference.h"
#include "core/archive.h"
#include "core/arithmetic.h"
#include "core/error.h"
#include "core/system.h"

namespace weft::differential {
namespace {

std::set<std::string_view> checked_operators;

/// Fails a run of the whole suite that leaves an operator of the table unchecked.
class Coverage final : public testing::Environment {
  void TearDown() override {
    const testing::UnitTest& suite = *testing::UnitTest::GetInstance();
    if (suite.test_to_run_count() < suite.total_test_count()) return;
    for (const Operator& entry : all_operators()) {
      EXPECT_TRUE(checked_operators.contains(entry.name)) << "no differential test uses " << entry.name;
    }
  }
};
[[maybe_unused]] const testing::Environment* const kCoverage = testing::AddGlobalTestEnvironment(new Coverage);

/// One way to set up the CPU back end.
struct Setup {
  std::string name;
  std::unique_ptr<Backend> serial;
  std::unique_ptr<Backend> threaded;
};

std::vector<Setup> make_setups(bool reduced) {
  std::vector<Setup> made;
  for (const std::string_view isa : cpu::available_isas()) {
    for (const bool optimize : {false, true}) {
      const auto backend = [&](int threads) {
        return cpu::make_backend(
            {.threads = threads, .isa = std::string(isa), .optimize = optimize, .reduced_precision = reduced});
      };
      made.push_back({text("{}, {}", isa, optimize ? "optimised" : "as lowered"), backend(1), backend(3)});
    }
  }
  return made;
}

const std::vector<Setup>& setups(bool reduced = false) {
  static const std::array all = {make_setups(false), make_setups(true)};
  return all[reduced ? 1 : 0];
}

/// The nodes that `outputs` depend on, each after its operands.
Values in_order(const Values& outputs) {
  Values order;
  std::set<const Node*> seen;
  const auto visit = [&](const auto& self, const Value& value) -> void {
    if (!seen.insert(value.node.get()).second) return;
    for (const std::optional<Value>& operand : value.node->operands) {
      if (operand) self(self, *operand);
    }
    order.push_back(value);
  };
  for (const Value& output : outputs) visit(visit, output);
  return order;
}

std::string describe(const OptionValue& option) {
  const auto print = []<typename T>(const T& value) -> std::string {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return "none";
    } else {
      return text("{}", value);
    }
  };
  return std::visit(print, option);
}

/// Which leaves a build of the graph takes as inputs. The others are constants.
enum class Fed : uint8_t { kInputs, kWeightsToo, kNothing };
constexpr std::array kFedNotes = {"", ", weights as inputs", ", inputs as constants"};

/// Expressions with seeded data for each run, from which graphs are built.
class Case {
 public:
  Case(const Values& outputs, const std::vector<Bindings>& runs) : outputs_(outputs), nodes_(in_order(outputs)) {
    std::mt19937_64 random(nodes_.size());
    for (const Value& value : nodes_) {
      const Node& node = *value.node;
      names_[&node] = text("v{}", names_.size());
      if (node.kind == Node::Kind::kCall) {
        checked_operators.insert(node.name);
        continue;
      }
      for (const Bindings& bindings : runs) {
        std::vector<Tensor>& data = data_[&node];
        const bool varies = data.empty() || node.kind == Node::Kind::kInput;
        data.push_back(varies ? generate(node, bindings, random) : data.front());
      }
    }
  }

  /// The ways to build the graph that differ.
  [[nodiscard]] std::vector<Fed> builds() const {
    const auto has = [&](Node::Kind kind) {
      return std::ranges::any_of(data_, [&](const auto& leaf) { return leaf.first->kind == kind; });
    };
    const auto is_fixed = [](const auto& leaf) {
      return leaf.second.size() == 1 && constant_extents(leaf.first->descriptor.shape);
    };
    std::vector<Fed> builds = {Fed::kInputs};
    if (has(Node::Kind::kWeight)) builds.push_back(Fed::kWeightsToo);
    if (has(Node::Kind::kInput) && std::ranges::all_of(data_, is_fixed)) builds.push_back(Fed::kNothing);
    return builds;
  }

  [[nodiscard]] Graph graph(Fed fed) const {
    Builder builder;
    std::map<const Node*, std::vector<OperandId>> results;
    const auto id_of = [&](const Value& value) { return results.at(value.node.get()).at(value.result); };
    for (const Value& value : nodes_) {
      const Node* node = value.node.get();
      if (node->kind == Node::Kind::kCall) {
        Operands operands;
        for (const auto& operand : node->operands) {
          operands.push_back(operand ? std::optional(id_of(*operand)) : std::nullopt);
        }
        results[node] = builder.call(node->name, operands, node->options);
      } else if (is_fed(*node, fed)) {
        results[node] = {builder.input(names_.at(node), node->descriptor)};
      } else {
        results[node] = {builder.constant(data_.at(node).front())};
      }
    }
    std::vector<std::pair<std::string, OperandId>> outputs;
    for (const Value& output : outputs_) outputs.emplace_back(text("output{}", outputs.size()), id_of(output));
    return std::move(builder).build(outputs);
  }

  [[nodiscard]] std::vector<NamedTensor> inputs(Fed fed, size_t run) const {
    std::vector<NamedTensor> named;
    for (const auto& [node, data] : data_) {
      if (is_fed(*node, fed)) named.push_back({names_.at(node), data[run]});
    }
    return named;
  }

  /// The steps that lead to one output, a line each.
  [[nodiscard]] std::string listing(size_t output) const {
    std::string lines;
    for (const Value& value : in_order({outputs_[output]})) {
      const Node& node = *value.node;
      std::vector<std::string> arguments;
      for (const auto& operand : node.operands) arguments.push_back(operand ? names_.at(operand->node.get()) : "none");
      for (const auto& [name, option] : node.options) arguments.push_back(text("{}={}", name, describe(option)));
      lines += text(
          "  {} = {}\n", names_.at(&node),
          node.kind == Node::Kind::kCall ? text("{}({})", node.name, join(arguments)) : to_string(node.descriptor));
    }
    return lines;
  }

 private:
  static bool is_fed(const Node& node, Fed fed) {
    return node.kind == Node::Kind::kInput ? fed != Fed::kNothing
                                           : node.kind == Node::Kind::kWeight && fed == Fed::kWeightsToo;
  }

  static Tensor generate(const Node& node, const Bindings& bindings, std::mt19937_64& random) {
    Tensor tensor(node.descriptor.type, evaluate(node.descriptor.shape, bindings));
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set(i, node.fill(i, random()));
    return tensor;
  }

  Values outputs_;
  Values nodes_;
  std::map<const Node*, std::string> names_;
  std::map<const Node*, std::vector<Tensor>> data_;
};

std::vector<Tensor> run_reference(const Case& subject, size_t run) {
  return Model(subject.graph(Fed::kInputs), *reference::make_backend()).run(subject.inputs(Fed::kInputs, run));
}

/// What one output should be in one run.
class Expectation {
 public:
  explicit Expectation(const Tensor& expected) : accepted_{expected} {}

  [[nodiscard]] std::optional<std::string> fault(const Tensor& serial, const Tensor& threaded, Tolerance tolerance) {
    if (!same_bits(serial, threaded)) return "1 and 3 threads give different bits";
    if (std::ranges::any_of(accepted_, [&](const Tensor& known) { return same_bits(serial, known); })) return {};
    std::optional<std::string> mismatch = find_mismatch(serial, accepted_.front(), tolerance);
    if (!mismatch) accepted_.push_back(serial);
    return mismatch;
  }

 private:
  std::vector<Tensor> accepted_;  // the reference's, then those that passed: most setups repeat one, which is quick
};

/// The model as it would come from a cache.
Model restored(const Model& model, const Backend& backend) {
  ArchiveWriter writer;
  model.save(writer);
  int64_t bytes = 0;
  for (const auto part : writer.contents()) bytes += round_up(std::ssize(part), kAlignment);
  const std::shared_ptr<std::byte> contents = allocate(bytes);
  for (std::byte* next = contents.get(); const auto part : writer.contents()) {
    std::ranges::copy(part, next);
    next += round_up(std::ssize(part), kAlignment);
  }
  ArchiveReader reader(writer.description(), {contents.get(), static_cast<size_t>(bytes)}, contents);
  return {reader, backend};
}

/// What went wrong, by output.
using Faults = std::map<size_t, std::vector<std::string>>;

Faults find_faults(const Case& subject, size_t run_count, Tolerance tolerance) {
  std::vector<std::vector<Expectation>> expectations(run_count);
  for (size_t run = 0; run < run_count; ++run) {
    for (const Tensor& expected : run_reference(subject, run)) expectations[run].emplace_back(expected);
  }
  Faults faults;
  for (const Fed fed : subject.builds()) {
    const Graph graph = subject.graph(fed);
    for (const Setup& setup : setups(tolerance.reduced_precision)) {
      const Model serial(graph, *setup.serial);
      const Model threaded = restored(Model(graph, *setup.threaded), *setup.threaded);
      for (size_t run = 0; run < run_count; ++run) {
        const std::vector<NamedTensor> inputs = subject.inputs(fed, run);
        const std::vector<Tensor> one = serial.run(inputs);
        const std::vector<Tensor> many = threaded.run(inputs);
        for (size_t i = 0; i < one.size(); ++i) {
          if (const auto fault = expectations[run][i].fault(one[i], many[i], tolerance)) {
            faults[i].push_back(text("{}{}, run {}: {}", setup.name, kFedNotes[static_cast<size_t>(fed)], run, *fault));
          }
        }
      }
    }
  }
  return faults;
}

void report(std::source_location caller, const std::string& message) {
  ADD_FAILURE_AT(caller.file_name(), static_cast<int>(caller.line())) << message;
}

}  // namespace

void check(const Values& outputs, Tolerance tolerance, const std::vector<Bindings>& runs, std::source_location caller) {
  const Case subject(outputs, runs);
  try {
    for (const auto& [output, faults] : find_faults(subject, runs.size(), tolerance)) {
      report(caller,
             text("output {} of {}:\n{}{}", output, outputs.size(), subject.listing(output), join(faults, "\n")));
    }
  } catch (const Error& error) {
    report(caller, text("{}\nin the graph whose first output is\n{}", error.what(), subject.listing(0)));
  }
}

void check_pattern(const Value& output, Tolerance tolerance, std::source_location caller) {
  check({output}, tolerance, kOneRun, caller);
  for (const Value& inner : in_order({output})) {
    if (inner.node->kind != Node::Kind::kCall || inner.node == output.node) continue;
    check({output, inner}, tolerance, kOneRun, caller);
    check({output, op("neg", {inner})}, tolerance, kOneRun, caller);
  }
}

void check_values(const Value& output, const std::vector<Number>& values, Tolerance tolerance,
                  std::source_location caller) {
  const Tensor actual = run_reference(Case({output}, kOneRun), 0).front();
  if (const auto mismatch = find_mismatch(actual, Tensor::of(actual.type(), actual.extents(), values), tolerance)) {
    report(caller, text("reference: {}", *mismatch));
  }
  check({output}, tolerance, kOneRun, caller);
}

void check_fails(const Value& output, const std::vector<std::string_view>& parts, std::source_location caller) {
  const Case subject({output}, kOneRun);
  const auto expect_failure = [&](const Backend& backend, Fed fed) {
    try {
      std::ignore = Model(subject.graph(fed), backend).run(subject.inputs(fed, 0));
      report(caller, text("{} did not fail", backend.description()));
    } catch (const Error& error) {
      for (const std::string_view part : parts) {
        if (std::string_view(error.what()).find(part) != std::string_view::npos) continue;
        report(caller, text("{}: {} lacks {}", backend.description(), quote(error.what()), quote(part)));
      }
    }
  };
  for (const Fed fed : subject.builds()) {
    expect_failure(*reference::make_backend(), fed);
    for (const Setup& setup : setups()) {
      expect_failure(*setup.serial, fed);
      expect_failure(*setup.threaded, fed);
    }
  }
}

}  // namespace weft::differential
