# These see the shared library through its public headers alone. test_package.py tests what is installed.

add_executable(weftnn_api_tests c_test.cpp cpp_test.cpp allocations.cpp options.c)
target_link_libraries(weftnn_api_tests PRIVATE GTest::gtest_main)
target_compile_definitions(weftnn_api_tests PRIVATE WEFTNN_EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_test(NAME api COMMAND weftnn_api_tests --gtest_brief=1)

add_executable(weftnn_example_c ${PROJECT_SOURCE_DIR}/examples/c/edges.c)
add_executable(weftnn_example_cpp ${PROJECT_SOURCE_DIR}/examples/cpp/edges.cpp)
add_test(NAME example_c COMMAND weftnn_example_c)
add_test(NAME example_cpp COMMAND weftnn_example_cpp)

foreach(target weftnn_api_tests weftnn_example_c weftnn_example_cpp)
  target_link_libraries(${target} PRIVATE weftnn::weftnn weftnn_settings)
  # Callers may compile our headers with stricter warnings than we use for ourselves.
  target_compile_options(${target} PRIVATE -O0 -Wpedantic -Wconversion -Wshadow)
  set_target_properties(${target} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
endforeach()
