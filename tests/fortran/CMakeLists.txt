if(NOT TARGET latcomm::fortran)
  return()
endif()

add_library(fortran_checks STATIC checks.f90)
latcomm_set_dialect(fortran_checks)
target_link_libraries(fortran_checks PUBLIC latcomm::fortran)

function(add_fortran_program name)
  add_executable(fortran_${name} ${ARGN})
  latcomm_set_dialect(fortran_${name})
  target_link_libraries(fortran_${name} PRIVATE fortran_checks)
endfunction()

foreach(source grids.f90 messages.f90 fields.f90 files.f90 ${PROJECT_SOURCE_DIR}/docs/examples/halo.f90)
  cmake_path(GET source STEM name)
  add_fortran_program(${name} ${source})
  latcomm_add_test(fortran/${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
    $<TARGET_FILE:fortran_${name}>)
endforeach()
add_fortran_program(speed speed.f90 speed.c)

# The test compiles these itself, so that a type that is out of step stops no one's build.
get_target_property(module_dir latcomm_fortran Fortran_MODULE_DIRECTORY)
latcomm_add_test(fortran/types_match_the_headers ${CMAKE_CURRENT_SOURCE_DIR}/mirror
  ${MPI_C_COMPILER} ${MPI_Fortran_COMPILER} ${module_dir})
latcomm_add_test(fortran/wraps_targets_only ${MPI_Fortran_COMPILER} -fsyntax-only -I${module_dir}
  ${CMAKE_CURRENT_SOURCE_DIR}/no_target.f90)
set_tests_properties(fortran/wraps_targets_only PROPERTIES
  PASS_REGULAR_EXPRESSION "no specific function for the generic .*lat_field_wrap")
