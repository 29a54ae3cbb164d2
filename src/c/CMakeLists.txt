# The public library: the C functions over every layer, as libweftnn.so and libweftnn.a, with its headers.

set(generated ${PROJECT_BINARY_DIR}/include/weftnn)
weftnn_generate(c ${generated}/operators.h)
weftnn_generate(cpp ${generated}/operators.hpp)
weftnn_generate(markdown ${PROJECT_BINARY_DIR}/operators.md)
add_custom_target(weftnn_generated ALL
                  DEPENDS ${generated}/operators.h ${generated}/operators.hpp ${PROJECT_BINARY_DIR}/operators.md)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(weftnn_c OBJECT ${sources})
target_link_libraries(weftnn_c PRIVATE weftnn_api)
target_include_directories(weftnn_c PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(weftnn_c PRIVATE WEFTNN_VERSION="${PROJECT_VERSION}")

get_directory_property(parts DIRECTORY ${PROJECT_SOURCE_DIR}/src BUILDSYSTEM_TARGETS)
list(APPEND parts weftnn_c)
list(TRANSFORM parts REPLACE ".+" "$<TARGET_OBJECTS:\\0>" OUTPUT_VARIABLE objects)
add_library(weftnn_shared SHARED ${objects})
add_library(weftnn_static STATIC ${objects})
add_library(weftnn::weftnn ALIAS weftnn_shared)
add_library(weftnn::weftnn_static ALIAS weftnn_static)

foreach(library weftnn_shared weftnn_static)
  add_dependencies(${library} weftnn_generated)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME weftnn LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                                              ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_compile_features(${library} INTERFACE cxx_std_20)
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
endforeach()

set_target_properties(weftnn_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                               EXPORT_NAME weftnn LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(weftnn_shared PRIVATE weftnn_settings Threads::Threads)
# Hidden visibility alone would still export the standard library's templates.
target_link_options(weftnn_shared PRIVATE $<IF:$<PLATFORM_ID:Darwin>,LINKER:-exported_symbol$<COMMA>_weftnn_*,LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map>)

# What a C compiler doesn't link by itself.
set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
list(FILTER runtime INCLUDE REGEX "^(stdc\\+\\+|c\\+\\+|m)$")
target_link_libraries(weftnn_static INTERFACE ${runtime} pthread)

include(${PROJECT_SOURCE_DIR}/cmake/install.cmake)
