cmake_minimum_required(VERSION 3.25)

# Before project(), which would otherwise cache its own defaults. The hot loops are vectorised by hand, so -O3 would
# only cost build time and size.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Compiler flags of a Release build")

project(weftnn VERSION 0.1.0 DESCRIPTION "The W3C WebNN API as a native library" LANGUAGES CXX)

option(WEFTNN_BUILD_CLI "Build the weftnn command" ON)
option(WEFTNN_BUILD_PYTHON "Build the Python package" OFF)
option(WEFTNN_BUILD_TESTS "Build the C++ tests" OFF)
option(WEFTNN_BUILD_BENCH "Build the programs that time a dispatch and measure rounding errors" OFF)
option(WEFTNN_WERROR "Treat warnings as errors" OFF)
option(WEFTNN_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

include(cmake/settings.cmake)
include(cmake/dependencies.cmake)

add_subdirectory(src)
add_subdirectory(tools)
if(NOT SKBUILD)  # a Python wheel has no use for the C library
  add_subdirectory(src/c)
endif()
if(WEFTNN_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(WEFTNN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(WEFTNN_BUILD_TESTS)
  enable_language(C)
  enable_testing()
  add_subdirectory(tests)
endif()
if(WEFTNN_BUILD_BENCH)
  add_subdirectory(bench)
endif()
