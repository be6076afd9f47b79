find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

# Open MPI's permissions, and its transports for one machine: probing for others is slow.
set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
  OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
  OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo)
set(test_seconds 180)
# These wait so often that a busy neighbour, which gets the core at each yield, slows them manyfold.
set(serial_suites "injected|stress")

add_library(polite_mpich MODULE support/polite_mpich.c)
latcomm_set_dialect(polite_mpich)
target_link_libraries(polite_mpich PRIVATE ${CMAKE_DL_LIBS})
include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(MPICH_VERSION mpi.h LATCOMM_ON_MPICH)
unset(CMAKE_REQUIRED_LIBRARIES)
if(LATCOMM_ON_MPICH)
  # Criterion's child process does not inherit the descriptor that MPICH would reach mpiexec by.
  list(APPEND MPIEXEC_PREFLAGS -pmi-port -localhost 127.0.0.1)
  set(test_environment LD_PRELOAD=$<TARGET_FILE:polite_mpich> UCX_TLS=self,sm)
endif()

add_library(test_harness OBJECT support/harness.c support/leaks.c)
latcomm_set_dialect(test_harness)
target_link_libraries(test_harness PUBLIC latcomm_objects PkgConfig::CRITERION)
target_compile_options(test_harness PUBLIC -Wno-missing-prototypes) # Criterion's macros

add_library(test_workout STATIC support/workout.c)
latcomm_set_dialect(test_workout)
target_link_libraries(test_workout PRIVATE test_harness)

# A Criterion program from all C files of a folder. ctest asks it for its tests.
function(latcomm_add_suite folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  if(NOT sources)
    return()
  endif()
  add_executable(test_${name} ${sources})
  latcomm_set_dialect(test_${name})
  target_link_libraries(test_${name} PRIVATE test_harness latcomm_objects)
  set(program $<TARGET_FILE:test_${name}>)
  set(script ${CMAKE_CURRENT_BINARY_DIR}/${name}_launches.cmake)
  file(READ ${PROJECT_SOURCE_DIR}/tests/support/launches.cmake.in template)
  string(CONFIGURE "${template}" content @ONLY)
  file(GENERATE OUTPUT ${script} CONTENT "${content}")
  set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${script})
endfunction()

# A test that is one command, with the environment that mpirun needs.
function(latcomm_add_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT "${test_environment}" TIMEOUT ${test_seconds} SKIP_RETURN_CODE 77)
endfunction()

foreach(layer shm lattice stencil)
  latcomm_add_suite(${layer})
endforeach()

# The exact sums are checked against MPFR.
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(test_lattice PRIVATE PkgConfig::MPFR)

# Folders with a CMakeLists.txt test whole programs.
file(GLOB other_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other_list IN LISTS other_lists)
  cmake_path(GET other_list PARENT_PATH other_dir)
  add_subdirectory(${other_dir})
endforeach()
