// weftnn's C++20 API, which is header-only over the C one.
#pragma once

#include <weftnn/context.hpp>
#include <weftnn/operators.hpp>
