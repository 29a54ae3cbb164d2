# The build tree holds an importable package, in python/weftnn.
set(package ${CMAKE_CURRENT_BINARY_DIR}/weftnn)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(weftnn_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN weftnn ${sources})
target_link_libraries(weftnn_python PRIVATE weftnn_api Python::NumPy)
target_compile_definitions(weftnn_python PRIVATE WEFTNN_VERSION="${PROJECT_VERSION}")
set_target_properties(weftnn_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})

file(GLOB modules CONFIGURE_DEPENDS weftnn/*.py weftnn/*.pyi weftnn/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  configure_file(${module} ${package}/${name} COPYONLY)
endforeach()

weftnn_generate(python ${package}/_operators.py)
add_custom_target(weftnn_python_operators DEPENDS ${package}/_operators.py)
add_dependencies(weftnn_python weftnn_python_operators)

if(SKBUILD)
  install(TARGETS weftnn_python DESTINATION weftnn)
  install(FILES ${package}/_operators.py DESTINATION weftnn)
endif()
