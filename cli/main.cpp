// The command line's grammar. CLI11 is slow to compile, so no other file includes it.

#include <CLI/CLI.hpp>
#include <cctype>
#include <exception>
#include <iostream>
#include <limits>
#include <new>
#include <string_view>

#include "commands.h"
#include "console.h"
#include "core/error.h"

namespace weft::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

class Grammar {
 public:
  Grammar() {
    app_.set_version_flag("--version", "weftnn " WEFTNN_VERSION);
    app_.require_subcommand(0, 1);

    CLI::App* run = add_runner("run", "Run a model once and describe its outputs", run_command);
    run->get_option("--dim")->needs(
        run->add_flag("--random-inputs", options_.inputs.random, "Make up the inputs not given"));
    run->add_option("-o,--output-dir", options_.output, "Save each output there as a .npy file")->type_name("DIR");
    run->add_option("--labels", options_.labels, "The classes' names, one on each line")->type_name("FILE");

    add_timer("bench", "Time a model, making up the inputs not given", bench_command);
    add_timer("profile", "Time each step of a model, making up the inputs not given", profile_command)
        ->add_option("--trace", options_.output, "Save a run as a Chrome trace")
        ->type_name("FILE");

    add_reader("inspect", "Describe a model, even without its weights", inspect_command)
        ->add_flag("--json", options_.json, "Print JSON");

    CLI::App* convert = add_reader("convert", "Save a model in another format", convert_command);
    convert->add_option("OUT", options_.output, "A .onnx, .webnn or .json file")->required()->type_name("FILE");
    convert->add_option("--max-size", options_.save.max_size, "The bound that .webnn gives a dimension that has none")
        ->check(positive());

    CLI::App* draw = add_reader("draw", "Print a model's graph for Graphviz", draw_command);
    draw->add_flag("--fused", options_.fused, "Draw it as it runs, after fusion");
    draw->add_option("-o,--output", options_.output, "Save the DOT text there")->type_name("FILE");

    CLI::App* limits = add_command("limits", "Measure this machine's arithmetic and memory rates", limits_command);
    add_threads(limits);
    limits->add_flag("--json", options_.json, "Print JSON");
  }

  void obey(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
      if (app_.get_subcommands().empty()) throw CLI::RequiredError("A command, such as run,");
    } catch (const CLI::Success& request) {
      app_.exit(request);  // prints the help or the version
    }
    if (!std::cout.flush()) fail(ErrorCode::kInvalidFile, "cannot write to standard output");
  }

 private:
  using Command = void (*)(const Options&);

  static CLI::Validator positive() { return CLI::Range(1, std::numeric_limits<int>::max()).description(""); }

  void add_threads(CLI::App* command) {
    command->add_option("-t,--threads", options_.context.threads, "Threads to use (default: every available processor)")
        ->check(positive());
  }

  CLI::App* add_command(const char* name, const char* description, Command action) {
    return app_.add_subcommand(name, description)->callback([this, action] { action(options_); });
  }

  CLI::App* add_reader(const char* name, const char* description, Command action) {
    CLI::App* command = add_command(name, description, action);
    command->add_option("MODEL", options_.model, "An ONNX or .webnn file")->required()->type_name("FILE");
    command->add_option("--dim", options_.inputs.dims, "The size of a named dimension; repeat for each")
        ->type_name("NAME=SIZE")
        ->allow_extra_args(false);
    return command;
  }

  CLI::App* add_runner(const char* name, const char* description, Command action) {
    CLI::App* command = add_reader(name, description, action);
    command->add_option("-i,--input", options_.inputs.files, "A .npy, .npz, .pb, PNG or JPEG file; repeat for each")
        ->type_name("[NAME=]FILE")
        ->allow_extra_args(false);
    ImageOptions& image = options_.inputs.image;
    command->add_option("--resize", image.resize, "An image's size, or its shorter side, before it is cropped to fit")
        ->type_name("WxH|SIDE");
    const auto add_channels = [&](const char* option, std::vector<double>& values, const char* meaning) {
      command->add_option(option, values, meaning)->type_name("R,G,B")->delimiter(',')->allow_extra_args(false);
    };
    add_channels("--mean", image.mean, "Taken from an image's pixels, which go from 0 to 1 (default: 0)");
    add_channels("--std", image.deviation, "What they are then divided by (default: 1)");
    add_threads(command);
    command->add_option("--backend", options_.context.backend, "cpu (default) or reference")->type_name("NAME");
    const auto set_precision = [this](const std::string& name) {
      options_.context.precision = name == "reduced" ? Precision::kReduced : Precision::kDefault;
    };
    command->add_option_function<std::string>("--precision", set_precision, "reduced is faster, with errors near 1e-3")
        ->check(CLI::IsMember({"default", "reduced"}));
    const auto set_cache = [this](const std::string& folder) { options_.context.cache_dir = folder; };
    CLI::Option* cache = command
                             ->add_option_function<std::string>("--cache-dir", set_cache,
                                                                "Save the compiled graph here, and map it next time")
                             ->type_name("FOLDER");
    command->add_flag("--require-cache", options_.context.require_cache, "Fail if it has to be compiled")->needs(cache);
    return command;
  }

  CLI::App* add_timer(const char* name, const char* description, Command action) {
    CLI::App* command = add_runner(name, description, action);
    command->preparse_callback([this](size_t) { options_.inputs.random = true; });
    command->add_option("--runs", options_.runs, "Runs to time (default: a second's worth, at least 5)")
        ->check(positive());
    return command;
  }

  Options options_;
  CLI::App app_{"Runs neural networks.", "weftnn"};
};

/// On one line, whatever the paths in it hold.
int report(int status, std::string_view message, const char* hint = "") {
  std::cerr << "weftnn: ";
  for (const char c : message)
    std::cerr << (std::iscntrl(static_cast<unsigned char>(c)) ? escaped({&c, 1}) : std::string(1, c));
  std::cerr << hint << '\n';
  return status;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) {
  using namespace weft::cli;
  try {
    Grammar().obey(argc, argv);
    return 0;
  } catch (const CLI::ParseError& error) {
    return report(kBadUsage, error.what(), " (see --help)");
  } catch (const std::bad_alloc&) {
    return report(kFailure, "out of memory");
  } catch (const std::exception& error) {
    return report(kFailure, error.what());
  }
}
