# The library. Its objects are a target of their own so that tests can reach hidden functions.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS shm/*.c lattice/*.c stencil/*.c)
file(GLOB other_libraries CONFIGURE_DEPENDS stencil/fortran/*.c lattice/qmp/*.c
  stencil/device/openmp.c)
file(GLOB hdf5_sources CONFIGURE_DEPENDS stencil/hdf5/*.c)
list(FILTER hdf5_sources EXCLUDE REGEX "/calls\\.c$") # these load the module
set(otf2_sources ${PROJECT_SOURCE_DIR}/lattice/observe/otf2.c)
list(REMOVE_ITEM library_sources ${other_libraries} ${hdf5_sources} ${otf2_sources})
set(public_includes ${PROJECT_SOURCE_DIR}/lattice/include ${PROJECT_SOURCE_DIR}/stencil/include)

add_library(latcomm_objects OBJECT ${library_sources})
latcomm_set_dialect(latcomm_objects)
set_target_properties(latcomm_objects PROPERTIES
  C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
target_include_directories(latcomm_objects PUBLIC ${PROJECT_SOURCE_DIR} ${public_includes})
# Contraction would make results depend on the instruction set that a rank happens to have.
target_compile_options(latcomm_objects PRIVATE -ffp-contract=off -fno-semantic-interposition
  -fno-plt)

set(private_libraries m ${CMAKE_DL_LIBS})
if(LATCOMM_NUMA)
  find_library(LATCOMM_NUMA_LIBRARY numa)
  find_path(LATCOMM_NUMA_INCLUDE_DIR numaif.h)
  if(LATCOMM_NUMA_LIBRARY AND LATCOMM_NUMA_INCLUDE_DIR)
    target_compile_definitions(latcomm_objects PUBLIC LAT_HAVE_NUMA)
    target_include_directories(latcomm_objects PUBLIC ${LATCOMM_NUMA_INCLUDE_DIR})
    list(APPEND private_libraries ${LATCOMM_NUMA_LIBRARY})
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
