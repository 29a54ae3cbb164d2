#include "commands.h"

#include <algorithm>
#include <chrono>
#include <iostream>
#include <vector>

#include "core/text.h"
#include "outputs.h"

namespace weft::cli {
namespace {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

std::string duration(double seconds) {
  if (seconds < 1e-3) return text("{:.2f} us", seconds * 1e6);
  return seconds < 1 ? text("{:.2f} ms", seconds * 1e3) : text("{:.2f} s", seconds);
}

template <typename... Args>
void print_line(std::string_view pattern, const Args&... args) {
  std::cout << text(pattern, args...) << '\n';
}

/// What both commands begin with: a model that has been loaded and run once.
struct FirstRun {
  std::shared_ptr<ContextGraph> model;
  Inputs inputs;
  std::vector<Tensor> outputs;
  double load_seconds;
  double run_seconds;
};

FirstRun first_run(const Options& options) {
  const Stopwatch load;
  std::shared_ptr<ContextGraph> model = Context::create(options.context)->load(options.model);
  const double load_seconds = load.seconds();

  Inputs inputs = gather_inputs(model->signature(), options.inputs);
  const Stopwatch run;
  std::vector<Tensor> outputs = model->run(inputs.tensors);
  const double run_seconds = run.seconds();

  for (size_t i = 0; i < inputs.tensors.size(); ++i) {
    const auto& [name, tensor] = inputs.tensors[i];
    print_line("input {} {}: {}", quote(name), tensor.descriptor(), inputs.origins[i]);
  }
  return {std::move(model), std::move(inputs), std::move(outputs), load_seconds, run_seconds};
}

}  // namespace

void run_command(const Options& options) {
  const FirstRun run = first_run(options);
  const std::vector<Port>& ports = run.model->signature().outputs;
  std::vector<std::filesystem::path> files;
  if (!options.output_dir.empty()) files = save_outputs(options.output_dir, ports, run.outputs);

  for (size_t i = 0; i < ports.size(); ++i) {
    print_line("output {} {}", quote(ports[i].name), run.outputs[i].descriptor());
    for (const std::string& line : summarize(run.outputs[i])) print_line("  {}", line);
    if (!files.empty()) print_line("  saved as {}", quote(files[i].string()));
  }
  print_line("loaded in {} and ran in {} on {}", duration(run.load_seconds), duration(run.run_seconds),
             run.model->context().backend_description());
}

void bench_command(const Options& options) {
  const FirstRun first = first_run(options);

  std::vector<double> times;
  const Stopwatch total;
  while (options.runs > 0 ? std::ssize(times) < options.runs : times.size() < 5 || total.seconds() < 1) {
    const Stopwatch run;
    static_cast<void>(first.model->run(first.inputs.tensors));
    times.push_back(run.seconds());
  }
  std::ranges::sort(times);

  print_line("back end   {}", first.model->context().backend_description());
  print_line("load       {}", duration(first.load_seconds));
  print_line("first run  {}", duration(first.run_seconds));
  print_line("runs       {}", times.size());
  print_line("median     {}", duration(times[times.size() / 2]));
  print_line("min        {}", duration(times.front()));
  print_line("p90        {}", duration(times[times.size() * 9 / 10]));
}

}  // namespace weft::cli
