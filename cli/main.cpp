// The command line's grammar. CLI11 is slow to compile, so no other file includes it.

#include <CLI/CLI.hpp>
#include <exception>
#include <iostream>
#include <limits>
#include <new>

#include "commands.h"
#include "core/error.h"

namespace weft::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

CLI::Validator positive() { return CLI::Range(1, std::numeric_limits<int>::max()).description(""); }

/// A command that loads a model and gives it inputs.
CLI::App* add_command(CLI::App& app, const char* name, const char* description, Options& options) {
  CLI::App* command = app.add_subcommand(name, description);
  command->add_option("MODEL", options.model, "An ONNX file")->required()->type_name("FILE");
  command->add_option("-i,--input", options.inputs.files, "An input; repeat for each")
      ->type_name("NAME=FILE.npy")
      ->allow_extra_args(false);
  command->add_option("--dim", options.inputs.dims, "A named dimension of the made-up inputs (default: 1)")
      ->type_name("NAME=SIZE")
      ->allow_extra_args(false);
  command->add_option("-t,--threads", options.context.threads, "Threads to use (default: every available processor)")
      ->check(positive());
  command->add_option("--backend", options.context.backend, "cpu (default) or reference")->type_name("NAME");
  return command;
}

void dispatch(int argc, char** argv) {
  Options options;
  CLI::App app("Runs neural networks.", "weftnn");
  app.set_version_flag("--version", "weftnn " WEFTNN_VERSION);
  app.require_subcommand(0, 1);

  CLI::App* run = add_command(app, "run", "Run a model once and describe its outputs", options);
  CLI::Option* random = run->add_flag("--random-inputs", options.inputs.random, "Make up the inputs not given");
  run->get_option("--dim")->needs(random);
  run->add_option("-o,--output-dir", options.output_dir, "Save each output there as a .npy file")->type_name("DIR");
  run->callback([&] { run_command(options); });

  CLI::App* bench = add_command(app, "bench", "Time a model, making up the inputs not given", options);
  bench->add_option("--runs", options.runs, "Runs to time (default: a second's worth, at least 5)")->check(positive());
  bench->callback([&] {
    options.inputs.random = true;
    bench_command(options);
  });

  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command, run or bench,");
  } catch (const CLI::Success& request) {
    app.exit(request);  // prints the help or the version
  }
  if (!std::cout.flush()) fail(ErrorCode::kInvalidFile, "cannot write to standard output");
}

int report(int status, const char* message, const char* hint = "") {
  std::cerr << "weftnn: " << message << hint << '\n';
  return status;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  using namespace weft::cli;
  try {
    dispatch(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(kBadUsage, error.what(), " (see --help)");
  } catch (const std::bad_alloc&) {
    return report(kFailure, "out of memory");
  } catch (const std::exception& error) {
    return report(kFailure, error.what());
  }
}
