#pragma once

#include <memory>
#include <vector>

#include "commands.h"
#include "console.h"

namespace weft::cli {

/// What the commands that run a model begin with: it is loaded and run once, and its inputs are listed.
struct FirstRun {
  explicit FirstRun(const Options& options);

  /// Calls `run` as often as `runs` says, or for a second if that is 0.
  template <typename Run>
  static void repeat(int runs, const Run& run) {
    const Progress progress("timing");
    const Stopwatch total;
    for (int done = 0; runs > 0 ? done < runs : done < 5 || total.seconds() < 1; ++done) run();
  }

  std::shared_ptr<ContextGraph> model;
  Inputs inputs;
  std::vector<Tensor> outputs;
  double load_seconds;
  double run_seconds;
};

}  // namespace weft::cli
