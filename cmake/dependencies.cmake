# Each dependency comes from the system, or else from a pinned release.

include(FetchContent)

# Debian package, address, SHA-256.
set(fmt_release libfmt-dev https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz
    5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
set(highway_release libhwy-dev https://github.com/google/highway/archive/refs/tags/1.0.3.tar.gz
    566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
set(protozero_release libprotozero-dev https://github.com/mapbox/protozero/archive/refs/tags/v1.7.1.tar.gz
    27e0017d5b3ba06d646a3ec6391d5ccc8500db821be480aefd2e4ddc3de5ff99)
set(json_release nlohmann-json3-dev https://github.com/nlohmann/json/archive/refs/tags/v3.11.2.tar.gz
    d69f9deb6a75e2580465c6c4c5111b89c4dc2fa94e3a85fcd2ffcd9a143d9273)
set(xxhash_release libxxhash-dev https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.1.tar.gz
    3bb6b7d6f30c591dd65aaaff1c8b7a5b94d81687998ca9400082c739a690436c)
set(cli11_release libcli11-dev https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz
    26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb)
set(stb_release libstb-dev https://github.com/nothings/stb/archive/5736b15f7ea0ffb08dd38af21067c314d6a3aae9.tar.gz
    d00921d49b06af62aa6bfb97c1b136bec661dd11dd4eecbcb0da1f6da7cedb4c)
set(minizip_release "libminizip-dev zlib1g-dev"
    https://github.com/madler/zlib/releases/download/v1.3.1/zlib-1.3.1.tar.gz
    9a93b2b7dfdac77ceba5a558a580e74667dd6fede4585b91eefb60f03b72df23)
set(googletest_release libgtest-dev https://github.com/google/googletest/archive/refs/tags/release-1.12.1.tar.gz
    81964fe578e9bd7c94dfdb09c8e4d6e6759e19967e397dbea48d1c10e45d0df2)

# Unpacks the pinned release of `name`, and returns its folder in `source`.
function(weftnn_fetch name source)
  list(POP_FRONT ${name}_release package url sha256)
  set(archive ${FETCHCONTENT_BASE_DIR}/${sha256}.tar.gz)
  string(TOUPPER FETCHCONTENT_SOURCE_DIR_${name} own_copy)
  # FetchContent could download it too, but would fail without saying what to install.
  if(NOT ${own_copy} AND NOT EXISTS ${archive})
    message(STATUS "Fetching ${url}")
    file(DOWNLOAD ${url} ${archive}.part STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 30)
    list(POP_FRONT status code reason)
    if(NOT code EQUAL 0)
      message(FATAL_ERROR "${name} is not installed, and ${url} could not be fetched: ${reason}. "
                          "On Debian or Ubuntu, install it with:\n  sudo apt-get install ${package}")
    endif()
    file(RENAME ${archive}.part ${archive})
  endif()
  # A SOURCE_SUBDIR that does not exist leaves the dependency's own build to the caller.
  FetchContent_Declare(${name} URL ${archive} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(${name})
  set(${source} ${${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

# Defines weftnn_<name>, which gives a library's headers and links nothing. A release has `header` under `folder`.
function(weftnn_headers name header folder)
  find_path(WEFTNN_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES ${name})
  set(headers ${WEFTNN_${name}_INCLUDE_DIR})
  if(NOT headers)
    weftnn_fetch(${name} source)
    set(headers ${source}/${folder})
  endif()
  add_library(weftnn_${name} INTERFACE)
  target_include_directories(weftnn_${name} SYSTEM INTERFACE ${headers})
endfunction()

# Defines the targets of the CMake package `package`.
function(weftnn_library name package)
  find_package(${package} CONFIG QUIET GLOBAL)
  if(NOT ${package}_FOUND)
    weftnn_fetch(${name} source)
    add_subdirectory(${source} ${FETCHCONTENT_BASE_DIR}/${name}-build EXCLUDE_FROM_ALL SYSTEM)
  endif()
endfunction()

find_package(Threads REQUIRED)

weftnn_headers(fmt fmt/core.h include)
target_link_libraries(weftnn_settings INTERFACE weftnn_fmt)

weftnn_headers(highway hwy/highway.h .)
# Highway's assertions, which sanitizers would switch on, call into libhwy.
target_compile_definitions(weftnn_highway INTERFACE HWY_IS_DEBUG_BUILD=0)

weftnn_headers(protozero protozero/pbf_reader.hpp include)
weftnn_headers(json nlohmann/json.hpp include)
weftnn_headers(xxhash xxhash.h .)

if(WEFTNN_BUILD_CLI)
  weftnn_headers(cli11 CLI/CLI.hpp include)
  weftnn_headers(stb stb_image_resize.h .)

  # Static, so that the command needs nothing more when it runs.
  find_library(WEFTNN_minizip_LIBRARY libminizip.a)
  find_library(WEFTNN_zlib_LIBRARY libz.a)
  if(WEFTNN_minizip_LIBRARY AND WEFTNN_zlib_LIBRARY)
    weftnn_headers(minizip minizip/unzip.h contrib)
    target_link_libraries(weftnn_minizip INTERFACE ${WEFTNN_minizip_LIBRARY} ${WEFTNN_zlib_LIBRARY})
  else()
    enable_language(C)
    weftnn_fetch(minizip zlib)
    set(sources adler32 crc32 inffast inflate inftrees zutil contrib/minizip/ioapi contrib/minizip/unzip)
    list(TRANSFORM sources REPLACE ".+" "${zlib}/\\0.c")
    add_library(weftnn_minizip STATIC ${sources})
    target_include_directories(weftnn_minizip SYSTEM PUBLIC ${zlib} ${zlib}/contrib)
    set_target_properties(weftnn_minizip PROPERTIES UNITY_BUILD OFF)
  endif()
endif()

if(WEFTNN_BUILD_TESTS)
  weftnn_library(googletest GTest)
endif()

if(WEFTNN_BUILD_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
  if(NOT nanobind_FOUND)
    message(FATAL_ERROR "nanobind is not installed. Install it with:\n  ${Python_EXECUTABLE} -m pip install nanobind")
  endif()
endif()
