file(GLOB sources CONFIGURE_DEPENDS generate/*.cpp)
add_executable(weftnn-generate ${sources})
target_link_libraries(weftnn-generate PRIVATE weftnn_ops)
# It runs for milliseconds, so optimising it would only slow the build.
target_compile_options(weftnn-generate PRIVATE -O0)

# Adds the rule that makes `file`. In a cross build, CMake runs the generator under CMAKE_CROSSCOMPILING_EMULATOR.
function(weftnn_generate language file)
  cmake_path(GET file PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  add_custom_command(OUTPUT ${file} COMMAND weftnn-generate ${language} ${file} DEPENDS weftnn-generate VERBATIM)
endfunction()
