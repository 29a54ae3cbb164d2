foreach(suite unit differential)
  set(target weftnn_${suite}_tests)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  add_executable(${target} ${sources})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE weftnn_api GTest::gtest_main)
  # Optimising the tests' own code would take longer than running it.
  target_compile_options(${target} PRIVATE -O0)
  add_test(NAME ${suite} COMMAND ${target} --gtest_brief=1)
endforeach()

add_subdirectory(api)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS random/*.cpp)
add_executable(weftnn_random_graphs ${sources})
target_include_directories(weftnn_random_graphs PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weftnn_random_graphs PRIVATE weftnn_cpu weftnn_reference)
add_test(NAME random_graphs COMMAND weftnn_random_graphs --count $<IF:$<BOOL:${WEFTNN_SANITIZE}>,200,2000>)

add_custom_target(weftnn_tests DEPENDS weftnn_unit_tests weftnn_differential_tests weftnn_random_graphs weftnn_api_tests
                                       weftnn_example_c weftnn_example_cpp)

get_directory_property(kernel_targets DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
list(FILTER kernel_targets INCLUDE REGEX "^weftnn_kernels_")

# Sanitizers add symbols of their own.
if(NOT WEFTNN_SANITIZE)
  foreach(target ${kernel_targets})
    string(REPLACE weftnn_kernels_ "" isa ${target})
    add_test(NAME kernel_symbols_${isa}
             COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DISA=${isa} "-DOBJECTS=$<TARGET_OBJECTS:${target}>"
                     -P ${CMAKE_CURRENT_SOURCE_DIR}/check_kernel_symbols.cmake)
  endforeach()
endif()

# clang-tidy checks a file once for each entry in compile_commands.json. The widest instruction set is enough.
list(POP_BACK kernel_targets)
set_property(TARGET ${kernel_targets} PROPERTY EXPORT_COMPILE_COMMANDS OFF)
