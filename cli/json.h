// What the commands write for programs.
#pragma once

#include <span>
#include <string>

#include "backends/cpu/limits.h"
#include "backends/profile.h"
#include "inspection.h"

namespace weft::cli {

std::string to_json(const Inspection& inspection);
std::string to_json(const cpu::Limits& limits);
/// In the Trace Event Format, which chrome://tracing and Perfetto open.
std::string chrome_trace(std::span<const StepProfile> steps);

}  // namespace weft::cli
