# What `cmake --install` gives, besides the command. Included by src/c/CMakeLists.txt.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/weftnn)
install(TARGETS weftnn_shared weftnn_static EXPORT weftnn INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT weftnn NAMESPACE weftnn:: FILE weftnnConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(weftnnConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weftnnConfigVersion.cmake DESTINATION ${package_dir})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE)
install(FILES ${PROJECT_BINARY_DIR}/operators.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

# Its paths are relative to the file itself, so the prefix may be chosen when installing, or moved later.
file(RELATIVE_PATH includes ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN runtime " -l" runtime_flags)
file(CONFIGURE OUTPUT weftnn.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${libdir}/@includes@

Name: weftnn
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Cflags: -I${includedir}
Libs: -L${libdir} -lweftnn
Libs.private: -l@runtime_flags@ -pthread
]])
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/weftnn.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
