cmake_minimum_required(VERSION 3.25)
project(edges LANGUAGES CXX)

option(STATIC "Link weftnn statically" OFF)
find_package(weftnn 0.1 REQUIRED)

add_executable(edges edges.cpp)
target_link_libraries(edges PRIVATE $<IF:$<BOOL:${STATIC}>,weftnn::weftnn_static,weftnn::weftnn>)
