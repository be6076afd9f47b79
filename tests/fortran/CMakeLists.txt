if(NOT TARGET latcomm::fortran)
  return()
endif()

# Each width of default integers and reals has a module `checks` of its own.
function(add_checks name)
  add_library(${name} STATIC checks.f90)
  latcomm_set_dialect(${name})
  set_target_properties(${name} PROPERTIES Fortran_MODULE_DIRECTORY ${name})
  target_include_directories(${name} INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/${name})
  target_compile_options(${name} PUBLIC ${ARGN})
  target_link_libraries(${name} PUBLIC latcomm::fortran)
endfunction()
add_checks(fortran_checks)
add_checks(fortran_wide_checks -fdefault-integer-8 -fdefault-real-8 -fdefault-double-8 -O0
  -Wno-conversion)

function(add_fortran_program name checks)
  add_executable(fortran_${name} ${ARGN})
  latcomm_set_dialect(fortran_${name})
  target_link_libraries(fortran_${name} PRIVATE ${checks})
endfunction()

function(add_fortran_test name checks source)
  add_fortran_program(${name} ${checks} ${source})
  latcomm_add_test(fortran/${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
    $<TARGET_FILE:fortran_${name}>)
endfunction()

file(GLOB examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/examples/*.f90)
foreach(source files.f90 ${examples})
  cmake_path(GET source STEM name)
  add_fortran_test(${name} fortran_checks ${source})
endforeach()
foreach(name grids messages sums fields bare sections phases)
  add_fortran_test(${name} fortran_checks ${name}.f90)
  add_fortran_test(${name}_with_8_byte_defaults fortran_wide_checks ${name}.f90)
endforeach()
set_tests_properties(fortran/fields fortran/fields_with_8_byte_defaults PROPERTIES
  RESOURCE_LOCK fields.bin)
if(LATCOMM_HAS_HDF5)
  latcomm_add_test(fortran/hdf5 ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
    $<TARGET_FILE:fortran_files> hdf5)
  set_tests_properties(fortran/files fortran/hdf5 PROPERTIES RESOURCE_LOCK rows.bin)
endif()
add_fortran_program(speed fortran_checks speed.f90 speed.c)

add_fortran_test(device fortran_checks "device.f90;device.c")
latcomm_add_test(fortran/device_memory_is_protected ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
  $<TARGET_FILE:fortran_device> peek)
set_tests_properties(fortran/device_memory_is_protected PROPERTIES
  PASS_REGULAR_EXPRESSION "SIGSEGV|Segmentation fault")

# The program and liblatcomm-offload must share one OpenMP runtime.
if(TARGET latcomm::offload AND CMAKE_Fortran_COMPILER_ID STREQUAL CMAKE_C_COMPILER_ID)
  add_fortran_test(openmp fortran_checks ${PROJECT_SOURCE_DIR}/docs/examples/gpu/openmp.f90)
  target_link_libraries(fortran_openmp PRIVATE latcomm::offload latcomm_offload_flags)
  set_property(TEST fortran/openmp APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
endif()

add_fortran_program(stops fortran_checks stops.f90)
latcomm_add_test(fortran/check_without_a_place fortran_stops)
latcomm_add_test(fortran/check_with_a_place ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2
  $<TARGET_FILE:fortran_stops> place)
set_tests_properties(fortran/check_without_a_place PROPERTIES
  PASS_REGULAR_EXPRESSION "^latcomm: lat_halo_complete: halo is null")
set_tests_properties(fortran/check_with_a_place PROPERTIES
  PASS_REGULAR_EXPRESSION "solver.f90:12: latcomm: on rank 1: lat_halo_complete of \"walls\": ")

if(NOT LATCOMM_ON_MPICH) # once is enough: it builds the library again
  latcomm_add_test(fortran/flang ${CMAKE_CURRENT_SOURCE_DIR}/flang ${MPI_C_COMPILER}
    ${MPI_Fortran_COMPILER} ${MPIEXEC_EXECUTABLE})
endif()

# The test compiles these itself, so that a type that is out of step stops no one's build.
get_target_property(module_dir latcomm_fortran Fortran_MODULE_DIRECTORY)
latcomm_add_test(fortran/types_match_the_headers ${CMAKE_CURRENT_SOURCE_DIR}/mirror
  ${MPI_C_COMPILER} ${MPI_Fortran_COMPILER} ${module_dir})
latcomm_add_test(fortran/wraps_targets_only ${MPI_Fortran_COMPILER} -fsyntax-only -I${module_dir}
  ${CMAKE_CURRENT_SOURCE_DIR}/no_target.f90)
set_tests_properties(fortran/wraps_targets_only PROPERTIES
  PASS_REGULAR_EXPRESSION "no specific function for the generic .*lat_field_wrap")
