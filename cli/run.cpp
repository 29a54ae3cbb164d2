// The commands `run` and `bench`.
#include <algorithm>
#include <vector>

#include "first_run.h"
#include "outputs.h"

namespace weft::cli {
namespace {

/// The port's type, which may be bool, at the tensor's sizes.
std::string type_of(const Tensor& tensor, Port port) {
  port.descriptor = tensor.descriptor();
  return describe_type(port);
}

}  // namespace

FirstRun::FirstRun(const Options& options) {
  const Stopwatch load;
  model = with_progress("loading", [&] { return Context::create(options.context)->load(options.model); });
  load_seconds = load.seconds();

  inputs = gather_inputs(model->signature(), options.inputs);
  const Stopwatch run;
  outputs = with_progress("running", [&] { return model->run(inputs.tensors); });
  run_seconds = run.seconds();

  for (size_t i = 0; i < inputs.tensors.size(); ++i) {
    const auto& [name, tensor] = inputs.tensors[i];
    print_line("input {} {}: {}", quote(name), type_of(tensor, model->signature().input(name)), inputs.origins[i]);
  }
}

void run_command(const Options& options) {
  const std::vector<std::string> labels =
      options.labels.empty() ? std::vector<std::string>() : read_labels(options.labels);
  const FirstRun run(options);
  const std::vector<Port>& ports = run.model->signature().outputs;
  if (!labels.empty()) check_labels_fit(labels, run.outputs);
  std::vector<std::filesystem::path> files;
  if (!options.output.empty()) files = save_outputs(options.output, ports, run.outputs);

  for (size_t i = 0; i < ports.size(); ++i) {
    print_line("output {} {}", quote(ports[i].name), type_of(run.outputs[i], ports[i]));
    for (const std::string& line : summarize(run.outputs[i], labels)) print_line("  {}", line);
    if (!files.empty()) print_line("  saved as {}", quote(files[i].string()));
  }
  print_line("loaded in {} and ran in {} on {}", duration(run.load_seconds), duration(run.run_seconds),
             run.model->context().backend_description());
}

void bench_command(const Options& options) {
  const FirstRun first(options);
  std::vector<double> times;
  FirstRun::repeat(options.runs, [&] {
    const Stopwatch run;
    static_cast<void>(first.model->run(first.inputs.tensors));
    times.push_back(run.seconds());
  });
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
