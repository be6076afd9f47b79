# The parts of the library that need HDF5 or OTF2: see lattice/core/module.h.

if(LATCOMM_BUILD_TESTS)
  add_library(latcomm_linked_modules INTERFACE) # puts them into a test program
endif()

if(BUILD_SHARED_LIBS)
  target_compile_definitions(latcomm_objects PUBLIC LAT_LOADS_MODULES)
  add_library(latcomm_modules INTERFACE) # so that building a program builds them too
  target_link_libraries(latcomm INTERFACE $<BUILD_INTERFACE:latcomm_modules>)
endif()

function(latcomm_add_module name includes libraries)
  set(module latcomm_${name})
  string(TOUPPER LAT_HAVE_${name} has_module)
  target_compile_definitions(latcomm_objects PUBLIC ${has_module})
  add_library(${module}_objects OBJECT ${${name}_sources})
  latcomm_set_dialect(${module}_objects)
  set_target_properties(${module}_objects PROPERTIES
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${module}_objects SYSTEM PRIVATE ${includes})
  target_link_libraries(${module}_objects PRIVATE latcomm_objects)
  set(objects $<TARGET_OBJECTS:${module}_objects>)
  if(LATCOMM_BUILD_TESTS)
    target_sources(latcomm_linked_modules INTERFACE ${objects})
    target_include_directories(latcomm_linked_modules SYSTEM INTERFACE ${includes})
    target_link_libraries(latcomm_linked_modules INTERFACE ${libraries})
  endif()

  if(NOT BUILD_SHARED_LIBS)
    target_sources(latcomm PRIVATE ${objects})
    target_link_libraries(latcomm PRIVATE ${libraries})
    set(private_libraries ${private_libraries} ${libraries} PARENT_SCOPE)
    return()
  endif()
  add_library(${module} MODULE ${objects})
  # The link path lets it find an HDF5 or OTF2 that lies outside the system's folders.
  set_target_properties(${module} PROPERTIES
    OUTPUT_NAME latcomm-${name}-${PROJECT_VERSION} INSTALL_RPATH_USE_LINK_PATH ON)
  set_property(TARGET ${module} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  # The file, since the target would bring the module itself along.
  target_link_libraries(${module} PRIVATE $<TARGET_LINKER_FILE:latcomm> MPI::MPI_C ${libraries} m)
  add_dependencies(${module} latcomm)
  add_dependencies(latcomm_modules ${module})
  if(LATCOMM_INSTALL)
    install(TARGETS ${module} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  endif()
endfunction()

if(LATCOMM_OTF2)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(LATCOMM_OTF2_PACKAGE QUIET otf2>=3)
  endif()
  if(LATCOMM_OTF2_PACKAGE_FOUND)
    latcomm_add_module(otf2
      "${LATCOMM_OTF2_PACKAGE_INCLUDE_DIRS}" "${LATCOMM_OTF2_PACKAGE_LINK_LIBRARIES}")
  endif()
endif()

if(LATCOMM_HDF5)
  set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON) # which gives targets, where latcomm.pc needs paths
  find_package(HDF5 1.10.2 QUIET COMPONENTS C)
  # A parallel HDF5 that merely lies about may be linked to another MPI.
  if(HDF5_FOUND AND (NOT HDF5_IS_PARALLEL OR HDF5_ROOT OR DEFINED ENV{HDF5_ROOT}))
    set(LATCOMM_HAS_HDF5 ON)
    latcomm_add_module(hdf5 "${HDF5_INCLUDE_DIRS}" "${HDF5_LIBRARIES}")
  else()
    message(STATUS "No serial HDF5 1.10.2 or later was found; HDF5_ROOT may name any other")
  endif()
endif()
