add_executable(weftnn-ulp ulp.cpp)
target_link_libraries(weftnn-ulp PRIVATE weftnn_cpu)

add_executable(weftnn-dispatch dispatch.cpp)
target_link_libraries(weftnn-dispatch PRIVATE weftnn::weftnn weftnn_settings)
