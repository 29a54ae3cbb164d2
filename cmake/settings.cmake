# How the project is compiled and linked. Every target of ours links weftnn_settings.

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

find_program(WEFTNN_CCACHE ccache)
if(WEFTNN_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${WEFTNN_CCACHE})
endif()

add_library(weftnn_settings INTERFACE)
target_compile_features(weftnn_settings INTERFACE cxx_std_20)
target_include_directories(weftnn_settings INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(weftnn_settings INTERFACE -Wall -Wextra $<$<BOOL:${WEFTNN_WERROR}>:-Werror>)

# Unused functions stay out of the binaries.
target_compile_options(weftnn_settings INTERFACE -ffunction-sections -fdata-sections)
target_link_options(weftnn_settings INTERFACE LINKER:$<IF:$<PLATFORM_ID:Darwin>,-dead_strip,--gc-sections>)

# For code that runs once for each model. Together these halve its size and the time to compile it.
function(weftnn_favour_size target)
  target_compile_options(${target} PRIVATE $<IF:$<BOOL:${WEFTNN_SANITIZE}>,-O0,$<$<CONFIG:Release>:-Os>>)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON)
endfunction()

if(WEFTNN_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(weftnn_settings INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_compile_definitions(weftnn_settings INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(weftnn_settings INTERFACE ${sanitizers})
endif()
