#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/signature.h"

namespace weft::cli {

/// What `inspect` finds out about a model without compiling it.
struct Inspection {
  struct Cost {
    int64_t multiply_adds = 0;
    int64_t activation_bytes = 0;  ///< The most that is in use at once, if each operator ran on its own.
  };

  std::vector<Port> inputs, outputs;
  std::map<std::string, int64_t> operators{};  ///< How many of each.
  int64_t parameters = 0;
  int64_t weight_bytes = 0;
  std::vector<std::string> missing_weights{};
  Bindings sizes{};            ///< What the cost is for.
  std::optional<Cost> cost{};  ///< If there is none, `why_no_cost` says why.
  std::string why_no_cost{};
};

}  // namespace weft::cli
