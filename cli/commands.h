#pragma once

#include <string>

#include "api/context.h"
#include "formats/model_file.h"
#include "inputs.h"

namespace weft::cli {

/// Each command reads the members that main.cpp gives it options for.
struct Options {
  std::string model;
  ContextOptions context;
  InputOptions inputs;
  SaveOptions save;
  std::string output;  ///< A folder for `run`, and a file for the others. Empty for none.
  std::string labels;  ///< A file.
  int runs = 0;        ///< 0 for as many as fill a second.
  bool json = false;
  bool fused = false;
};

/// Loads the model, with the dimensions that --dim names as constants.
Graph load_at_sizes(const Options& options, LoadOptions load);

void run_command(const Options& options);
void bench_command(const Options& options);
void profile_command(const Options& options);
void limits_command(const Options& options);
void inspect_command(const Options& options);
void convert_command(const Options& options);
void draw_command(const Options& options);

}  // namespace weft::cli
