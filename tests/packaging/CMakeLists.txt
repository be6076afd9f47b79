# A user's program would need the same flags as a sanitized library.
if(NOT LATCOMM_INSTALL OR CMAKE_C_FLAGS MATCHES sanitize)
  return()
endif()

foreach(name installed_and_moved exports_are_the_headers_functions static_archive_without_libnuma
             debian_package fetched_as_a_subproject only_mpi_and_libnuma_are_loaded
             hdf5_is_loaded_from_where_it_was_found)
  latcomm_add_test(packaging/${name} ${CMAKE_CURRENT_SOURCE_DIR}/check ${name} ${PROJECT_BINARY_DIR}
    $<BOOL:${LATCOMM_FORTRAN}> ${MPI_C_COMPILER}
    $<IF:$<BOOL:${LATCOMM_FORTRAN}>,${MPI_Fortran_COMPILER},none>
    ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 2)
endforeach()

if(LATCOMM_QMP)
  add_library(qmp_consumer OBJECT qmp/main.c) # to be linted
  target_link_libraries(qmp_consumer PRIVATE QMP::qmp)
endif()
