# QMP: a library of its own, which links only to the public API. It is installed under the names
# that builds look for.

set(qmp_version 2.5.3)
file(GLOB sources CONFIGURE_DEPENDS *.c)

add_library(latcomm_qmp_objects OBJECT ${sources})
latcomm_set_dialect(latcomm_qmp_objects)
set_target_properties(latcomm_qmp_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
string(REGEX REPLACE "(.+)\\.(.+)\\.(.+)" "(\\1 * 1000 + \\2) * 1000 + \\3" number ${qmp_version})
math(EXPR number ${number})
target_compile_definitions(latcomm_qmp_objects PRIVATE
  LAT_QMP_VERSION="${qmp_version}+latcomm-${PROJECT_VERSION}" LAT_QMP_VERSION_NUMBER=${number})
target_compile_options(latcomm_qmp_objects PRIVATE -fno-semantic-interposition)
target_include_directories(latcomm_qmp_objects
  PUBLIC include PRIVATE ${public_includes} ${PROJECT_SOURCE_DIR})
target_link_libraries(latcomm_qmp_objects PRIVATE MPI::MPI_C)

# It has no version in its name, so that it can stand in for QMP's own libqmp.so.
add_library(latcomm_qmp $<TARGET_OBJECTS:latcomm_qmp_objects>)
add_library(QMP::qmp ALIAS latcomm_qmp)
set_target_properties(latcomm_qmp PROPERTIES OUTPUT_NAME qmp EXPORT_NAME qmp)
set_property(TARGET latcomm_qmp APPEND PROPERTY INSTALL_RPATH $ORIGIN)
if(BUILD_SHARED_LIBS)
  target_link_options(latcomm_qmp PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:-Bsymbolic-functions)
endif()
target_include_directories(latcomm_qmp INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(latcomm_qmp PUBLIC latcomm)

if(LATCOMM_INSTALL)
  set(qmp_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/QMP)
  install(TARGETS latcomm_qmp EXPORT QMPTargets)
  install(FILES include/qmp.h TYPE INCLUDE)
  install(EXPORT QMPTargets NAMESPACE QMP:: DESTINATION ${qmp_package_dir})
  write_basic_package_version_file(QMPConfigVersion.cmake
    VERSION ${qmp_version} COMPATIBILITY AnyNewerVersion)
  install(FILES QMPConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/QMPConfigVersion.cmake
    DESTINATION ${qmp_package_dir})

  foreach(place PREFIX FULL_INCLUDEDIR FULL_LIBDIR)
    cmake_path(RELATIVE_PATH CMAKE_INSTALL_${place} BASE_DIRECTORY ${CMAKE_INSTALL_FULL_BINDIR}
      OUTPUT_VARIABLE bin_to_${place})
  endforeach()
  if(NOT BUILD_SHARED_LIBS)
    set(static_libraries " -llatcomm ${pc_libraries}")
  endif()
  configure_file(qmp-config.in qmp-config @ONLY)
  install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/qmp-config TYPE BIN)
endif()
