#pragma once

#include <string>

#include "api/context.h"
#include "inputs.h"

namespace weft::cli {

struct Options {
  std::string model;
  ContextOptions context;
  InputOptions inputs;
  std::string output_dir;  ///< Empty to save nothing.
  int runs = 0;            ///< 0 for as many as fill a second.
};

void run_command(const Options& options);
void bench_command(const Options& options);

}  // namespace weft::cli
