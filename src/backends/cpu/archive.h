// Saves a primitive graph that has this back end's operations in it.
#pragma once

#include "backends/cpu/schedule.h"
#include "core/archive.h"

namespace weft::cpu {

void write_graph(ArchiveWriter& to, const Schedule& schedule);
/// Returns the outputs.
prim::Values read_graph(ArchiveReader& from);

}  // namespace weft::cpu
