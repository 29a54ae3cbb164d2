#pragma once

#include "backends/cpu/plan.h"
#include "backends/cpu/schedule.h"
#include "backends/profile.h"

namespace weft::cpu {

/// All of a step's profile but its times.
StepProfile describe(const Plan::Source& source, const Schedule& schedule, const Bindings& bindings);

}  // namespace weft::cpu
