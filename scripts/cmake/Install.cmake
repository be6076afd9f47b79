# The library, its headers, the CMake package and latcomm.pc. An installed copy can be moved.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/latcomm)

install(TARGETS latcomm EXPORT latcomm-targets)
install(DIRECTORY lattice/include/ stencil/include/ TYPE INCLUDE)
install(EXPORT latcomm-targets NAMESPACE latcomm:: DESTINATION ${package_dir})

write_basic_package_version_file(${PROJECT_BINARY_DIR}/latcomm-config-version.cmake
  COMPATIBILITY SameMajorVersion)
configure_file(scripts/cmake/latcomm-config.cmake.in latcomm-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/latcomm-config.cmake
  ${PROJECT_BINARY_DIR}/latcomm-config-version.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(TRANSFORM private_libraries REPLACE "^([a-z0-9]+)$" "-l\\1" OUTPUT_VARIABLE pc_libraries)
list(JOIN pc_libraries " " pc_libraries)
if(NOT BUILD_SHARED_LIBS) # so that it links without pkg-config's --static
  set(pc_static_libraries ${pc_libraries})
endif()
configure_file(scripts/cmake/latcomm.pc.in latcomm.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/latcomm.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
