// weftnn's C++20 API, which is header-only over the C one.
#pragma once

#if __cplusplus < 202002L
#error "<weftnn/weftnn.hpp> needs C++20. Compile with -std=c++20, or use the C API in <weftnn/weftnn.h>."
#endif

#include <weftnn/context.hpp>
#include <weftnn/operators.hpp>
