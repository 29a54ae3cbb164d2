add_executable(weftnn-limits limits.cpp)
target_compile_features(weftnn-limits PRIVATE cxx_std_20)
# Highway includes the source again by name, once per instruction set.
target_include_directories(weftnn-limits PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(weftnn-limits PRIVATE hwy::hwy Threads::Threads)

add_executable(weftnn-ulp ulp.cpp)
target_link_libraries(weftnn-ulp PRIVATE weftnn_cpu)

add_executable(weftnn-dispatch dispatch.cpp)
target_link_libraries(weftnn-dispatch PRIVATE weftnn::weftnn weftnn_settings)
