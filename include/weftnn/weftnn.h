// weftnn's C API.
#pragma once

#include <weftnn/core.h>
#include <weftnn/operators.h>
