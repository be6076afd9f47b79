cmake_minimum_required(VERSION 3.21)

file(STRINGS lattice/include/latcomm/version.h version REGEX "^#define LAT_VERSION_[A-Z]+ [0-9]+$")
list(TRANSFORM version REPLACE "[^0-9]" "")
list(JOIN version . version)
project(latcomm VERSION ${version} LANGUAGES C
        DESCRIPTION "A Cartesian lattice communicator for stencil codes")

include(GNUInstallDirs)

option(LATCOMM_BUILD_PROGRAMS "Build the benchmarks and applications" ${PROJECT_IS_TOP_LEVEL})
option(LATCOMM_BUILD_TESTS "Build the tests (needs Criterion)" OFF)
option(LATCOMM_INSTALL "Make the install rules" ${PROJECT_IS_TOP_LEVEL})
option(LATCOMM_FORTRAN "Build the Fortran module" OFF)
option(LATCOMM_QMP "Build a library that stands in for QMP" OFF)
option(LATCOMM_OPENMP "Build the programs and tests with OpenMP, if the compiler has it" ON)
option(LATCOMM_OTF2 "Write traces with OTF2, if it is installed" ON)
option(LATCOMM_HDF5 "Read and write HDF5 files, if HDF5 is installed" ${PROJECT_IS_TOP_LEVEL})
option(LATCOMM_NUMA "Place shared memory with libnuma, if it is installed" ON)
set(LATCOMM_DATA_DIR "" CACHE PATH "Folder of reference files; the tests that read them need it")

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_SHARED_LIBS "Build a shared library" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  list(APPEND CMAKE_INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
endif()

if(LATCOMM_FORTRAN)
  enable_language(Fortran)
  find_package(MPI REQUIRED COMPONENTS C Fortran)
  # FindMPI would give them to the C compiler too, and clang refuses MPICH's.
  set_property(TARGET MPI::MPI_Fortran PROPERTY INTERFACE_COMPILE_OPTIONS
    "$<$<COMPILE_LANGUAGE:Fortran>:${MPI_Fortran_COMPILE_OPTIONS}>")
else()
  find_package(MPI REQUIRED COMPONENTS C)
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C)
check_symbol_exists(MPICH_VERSION mpi.h LATCOMM_ON_MPICH)
unset(CMAKE_REQUIRED_LIBRARIES)

# The language and the warnings of every target of this project.
function(latcomm_set_dialect target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_STANDARD_REQUIRED ON)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  target_compile_options(${target} PRIVATE
    $<$<COMPILE_LANGUAGE:C>:-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes>
    $<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-std=f2018 -Wall -Wextra -Wimplicit-interface>)
  if(LATCOMM_ON_MPICH) # gcc takes its MPI_STATUSES_IGNORE for an array without room
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:C,GNU>:-Wno-stringop-overflow>)
  endif()
endfunction()

if(LATCOMM_OPENMP AND (LATCOMM_BUILD_PROGRAMS OR LATCOMM_BUILD_TESTS))
  find_package(OpenMP COMPONENTS C)
endif()

# GCC's OpenMP has the host as a device with no further flag, which is enough for the tests.
if(LATCOMM_BUILD_TESTS AND OpenMP_C_FOUND AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(offload_default -fopenmp)
endif()
set(LATCOMM_OFFLOAD_FLAGS "${offload_default}" CACHE STRING
    "The C compiler's flags for OpenMP offload; if set, liblatcomm-offload is built")

include(scripts/cmake/Library.cmake)
include(scripts/cmake/Modules.cmake)
if(LATCOMM_INSTALL)
  include(scripts/cmake/Install.cmake)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(scripts/cmake/Package.cmake)
endif()

if(LATCOMM_OFFLOAD_FLAGS)
  add_subdirectory(stencil/device)
endif()
if(LATCOMM_FORTRAN)
  add_subdirectory(stencil/fortran)
endif()
if(LATCOMM_QMP)
  add_subdirectory(lattice/qmp)
endif()
if(LATCOMM_BUILD_PROGRAMS)
  add_subdirectory(benchmarks)
endif()
if(LATCOMM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
