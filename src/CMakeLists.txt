# One library per layer. Each links only the layers below it, so an include that points the wrong way fails to link.
function(weftnn_layer name directory)
  cmake_parse_arguments(PARSE_ARGV 2 layer "" "" "PUBLIC;PRIVATE")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${directory}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/backends/cpu/kernels/")
  add_library(weftnn_${name} STATIC ${sources})
  target_link_libraries(weftnn_${name} PUBLIC weftnn_settings ${layer_PUBLIC} PRIVATE ${layer_PRIVATE})
endfunction()

weftnn_layer(core core PUBLIC Threads::Threads)
weftnn_layer(primitives primitives PUBLIC weftnn_core)
weftnn_layer(ops ops PUBLIC weftnn_primitives)
weftnn_layer(graph graph PUBLIC weftnn_ops)
weftnn_layer(compiler compiler PUBLIC weftnn_graph)
weftnn_layer(reference backends/reference PUBLIC weftnn_graph)
weftnn_layer(cpu backends/cpu PUBLIC weftnn_compiler)
weftnn_layer(formats formats PUBLIC weftnn_graph PRIVATE weftnn_reference weftnn_protozero weftnn_json)
weftnn_layer(api api PUBLIC weftnn_cpu weftnn_reference weftnn_formats PRIVATE weftnn_xxhash)

# A cache entry serves only the build that made it. The command, the library and the bindings count as one.
file(GLOB_RECURSE all_sources CONFIGURE_DEPENDS *.cpp *.h)
add_custom_command(
  OUTPUT build_id.cpp
  COMMAND ${CMAKE_COMMAND} -DOUTPUT=build_id.cpp -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}
          "-DSETTINGS=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} ${CMAKE_CXX_FLAGS}"
          -P ${PROJECT_SOURCE_DIR}/cmake/build_id.cmake
  DEPENDS ${all_sources}
  VERBATIM)
target_sources(weftnn_api PRIVATE build_id.cpp)
set_source_files_properties(build_id.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

weftnn_favour_size(weftnn_ops)
weftnn_favour_size(weftnn_formats)

# The kernels are compiled once per instruction set, and chosen at run time.
file(GLOB kernel_sources CONFIGURE_DEPENDS backends/cpu/kernels/*.cpp)
function(weftnn_kernels isa)
  add_library(weftnn_kernels_${isa} OBJECT ${kernel_sources})
  target_link_libraries(weftnn_kernels_${isa} PRIVATE weftnn_settings weftnn_highway)
  target_compile_definitions(weftnn_kernels_${isa} PRIVATE WEFTNN_ISA=${isa} HWY_COMPILE_ONLY_STATIC
                                                           HWY_DISABLE_PCLMUL_AES)
  # Always optimised: an inline function left out of line could be chosen by the linker for every instruction set.
  target_compile_options(weftnn_kernels_${isa} PRIVATE -O3 -fno-math-errno -fno-trapping-math -ffp-contract=off
                                                       -fno-strict-aliasing ${ARGN})
  # GCC would otherwise leave the chains of a function's several vectors one after the other.
  set(interleave "$<$<CXX_COMPILER_ID:GNU>:-fschedule-insns;-fsched-pressure>")
  set_source_files_properties(backends/cpu/kernels/attention.cpp backends/cpu/kernels/map.cpp backends/cpu/kernels/rowwise.cpp PROPERTIES COMPILE_OPTIONS "${interleave}")
  if(WEFTNN_SANITIZE)  # every check for undefined behaviour in unrolled vector code would take minutes to compile
    target_compile_options(weftnn_kernels_${isa} PRIVATE -O1)
    set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS -fno-sanitize=undefined)
  endif()
  target_sources(weftnn_cpu PRIVATE $<TARGET_OBJECTS:weftnn_kernels_${isa}>)
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64|amd64)$")
  set(avx2_flags -mavx2 -mfma -mf16c -mbmi -mbmi2)
  weftnn_kernels(baseline -mssse3)
  weftnn_kernels(avx2 ${avx2_flags})
  weftnn_kernels(avx512 ${avx2_flags} -mavx512f -mavx512vl -mavx512bw -mavx512dq)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64|ARM64)$")
  weftnn_kernels(neon)
else()
  message(FATAL_ERROR "weftnn supports x86-64 and Arm64, not ${CMAKE_SYSTEM_PROCESSOR}")
endif()
