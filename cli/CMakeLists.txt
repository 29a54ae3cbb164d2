file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(weftnn_cli ${sources})
target_link_libraries(weftnn_cli PRIVATE weftnn_api weftnn_cli11 weftnn_stb weftnn_minizip)
# CLI11 takes far longer to optimise than to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
weftnn_favour_size(weftnn_cli)
target_compile_definitions(weftnn_cli PRIVATE WEFTNN_VERSION="${PROJECT_VERSION}")
set_target_properties(weftnn_cli PROPERTIES OUTPUT_NAME weftnn RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(SKBUILD)
  install(TARGETS weftnn_cli DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS weftnn_cli)
endif()
