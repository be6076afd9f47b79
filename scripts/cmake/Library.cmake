# The library. Its objects are a target of their own so that tests can reach hidden functions.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS shm/*.c lattice/*.c stencil/*.c)
file(GLOB other_libraries CONFIGURE_DEPENDS stencil/fortran/*.c lattice/qmp/*.c)
file(GLOB hdf5_sources stencil/hdf5/*.c)
list(FILTER hdf5_sources EXCLUDE REGEX "/calls\\.c$") # without HDF5, they say that it is missing
list(REMOVE_ITEM library_sources ${other_libraries} ${hdf5_sources})
set(public_includes ${PROJECT_SOURCE_DIR}/lattice/include ${PROJECT_SOURCE_DIR}/stencil/include)

add_library(latcomm_objects OBJECT ${library_sources})
latcomm_set_dialect(latcomm_objects)
set_target_properties(latcomm_objects PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(latcomm_objects PUBLIC ${PROJECT_SOURCE_DIR} ${public_includes})
# Contraction would make results depend on the instruction set that a rank happens to have.
target_compile_options(latcomm_objects PRIVATE -ffp-contract=off -fno-semantic-interposition)

set(private_libraries m)
if(LATCOMM_NUMA)
  find_library(LATCOMM_NUMA_LIBRARY numa)
  find_path(LATCOMM_NUMA_INCLUDE_DIR numaif.h)
  if(LATCOMM_NUMA_LIBRARY AND LATCOMM_NUMA_INCLUDE_DIR)
    target_compile_definitions(latcomm_objects PUBLIC LAT_HAVE_NUMA)
    target_include_directories(latcomm_objects PUBLIC ${LATCOMM_NUMA_INCLUDE_DIR})
    list(APPEND private_libraries ${LATCOMM_NUMA_LIBRARY})
  endif()
endif()
if(LATCOMM_OPENMP)
  find_package(OpenMP COMPONENTS C)
  if(OpenMP_C_FOUND)
    target_link_libraries(latcomm_objects PUBLIC OpenMP::OpenMP_C)
    list(APPEND private_libraries ${OpenMP_C_LIBRARIES})
  endif()
endif()
if(LATCOMM_OTF2)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(LATCOMM_OTF2_PACKAGE QUIET otf2>=3)
  endif()
  if(LATCOMM_OTF2_PACKAGE_FOUND)
    target_compile_definitions(latcomm_objects PUBLIC LAT_HAVE_OTF2)
    target_include_directories(latcomm_objects SYSTEM PUBLIC ${LATCOMM_OTF2_PACKAGE_INCLUDE_DIRS})
    list(APPEND private_libraries ${LATCOMM_OTF2_PACKAGE_LINK_LIBRARIES})
  endif()
endif()
if(LATCOMM_HDF5)
  set(HDF5_NO_FIND_PACKAGE_CONFIG_FILE ON) # which gives targets, where latcomm.pc needs paths
  find_package(HDF5 1.10.2 QUIET COMPONENTS C)
  # A parallel HDF5 that merely lies about may be linked to another MPI.
  if(HDF5_FOUND AND (NOT HDF5_IS_PARALLEL OR HDF5_ROOT OR DEFINED ENV{HDF5_ROOT}))
    set(LATCOMM_HAS_HDF5 ON)
    target_sources(latcomm_objects PRIVATE ${hdf5_sources})
    target_compile_definitions(latcomm_objects PUBLIC LAT_HAVE_HDF5)
    target_include_directories(latcomm_objects SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS})
    list(APPEND private_libraries ${HDF5_LIBRARIES})
  else()
    message(STATUS "No serial HDF5 1.10.2 or later was found; HDF5_ROOT may name any other")
  endif()
endif()
target_link_libraries(latcomm_objects PUBLIC MPI::MPI_C ${private_libraries})

add_library(latcomm $<TARGET_OBJECTS:latcomm_objects>)
add_library(latcomm::latcomm ALIAS latcomm)
# A minor version may add members to a description, which changes its size.
set(abi_version ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(latcomm PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
if(BUILD_SHARED_LIBS)
  target_link_options(latcomm PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
  # MPI_Finalize calls into it, even after a dlclose.
  target_link_options(latcomm PRIVATE LINKER:-z,nodelete)
endif()
# Otherwise mpi.h brings in the C++ bindings that MPI 3 removed, which need a library of their own.
target_compile_definitions(latcomm INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX>")
target_include_directories(latcomm INTERFACE
  "$<BUILD_INTERFACE:${public_includes}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(latcomm PUBLIC MPI::MPI_C PRIVATE ${private_libraries})
