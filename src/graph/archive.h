// Lets operator graphs be archived.
#pragma once

#include "core/archive.h"
#include "graph/control.h"

namespace weft {

WEFTNN_DECLARE_CODEC(const Operator*);

}  // namespace weft
