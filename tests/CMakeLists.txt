find_package(PkgConfig REQUIRED)
pkg_check_modules(CRITERION REQUIRED IMPORTED_TARGET criterion)

include(support/Launcher.cmake)
set(test_seconds 180)
# These wait so often that a busy neighbour, which gets the core at each yield, slows them manyfold.
set(serial_suites "injected|stress")

add_library(test_harness OBJECT support/harness.c support/leaks.c)
latcomm_set_dialect(test_harness)
target_link_libraries(test_harness PUBLIC latcomm_objects PkgConfig::CRITERION)
target_compile_options(test_harness PUBLIC -Wno-missing-prototypes) # Criterion's macros

add_library(test_emulated_exec OBJECT support/emulated_exec.c) # to be linted
latcomm_set_dialect(test_emulated_exec)

add_library(test_gpu_mpi OBJECT support/gpu_mpi.c)
latcomm_set_dialect(test_gpu_mpi)
target_link_libraries(test_gpu_mpi PRIVATE latcomm_objects)

add_library(test_workout STATIC support/workout.c)
latcomm_set_dialect(test_workout)
target_link_libraries(test_workout PRIVATE test_harness)

# A Criterion program from all C files of a folder. ctest asks it for its tests.
function(latcomm_add_suite folder)
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.c)
  add_executable(test_${name} ${sources})
  latcomm_set_dialect(test_${name})
  target_link_libraries(test_${name} PRIVATE test_harness latcomm_objects latcomm_linked_modules)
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
    ENVIRONMENT "${test_environment}" TIMEOUT ${test_seconds} SKIP_RETURN_CODE 77
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${launcher_dir})
endfunction()

foreach(layer shm lattice stencil)
  latcomm_add_suite(${layer})
endforeach()

target_link_libraries(test_stencil PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
target_compile_definitions(test_stencil PRIVATE STENCIL_TESTS="${CMAKE_CURRENT_SOURCE_DIR}/stencil")

# The exact sums are checked against MPFR.
pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
target_link_libraries(test_lattice PRIVATE PkgConfig::MPFR)

# Folders with a CMakeLists.txt test whole programs.
file(GLOB other_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other_list IN LISTS other_lists)
  cmake_path(GET other_list PARENT_PATH other_dir)
  add_subdirectory(${other_dir})
endforeach()
