# The library. Its objects are a target of their own so that tests can reach hidden functions.

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS shm/*.c lattice/*.c stencil/*.c)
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
target_link_libraries(latcomm_objects PUBLIC MPI::MPI_C ${private_libraries})

add_library(latcomm $<TARGET_OBJECTS:latcomm_objects>)
add_library(latcomm::latcomm ALIAS latcomm)
set_target_properties(latcomm PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_include_directories(latcomm INTERFACE
  "$<BUILD_INTERFACE:${public_includes}>" $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(latcomm PUBLIC MPI::MPI_C PRIVATE ${private_libraries})
