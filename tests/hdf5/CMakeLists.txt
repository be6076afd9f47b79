# HDF5 files, judged by other programs: h5py and h5dump.
if(NOT LATCOMM_HAS_HDF5)
  return()
endif()
add_executable(test_hdf5 jobs.c)
latcomm_set_dialect(test_hdf5)
target_link_libraries(test_hdf5 PRIVATE test_harness latcomm_objects)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/run)
foreach(case tools_read_our_files we_read_h5py_files)
  latcomm_add_test(hdf5/${case} ${check} ${case} ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:test_hdf5>)
endforeach()
if(TARGET latflow)
  latcomm_add_test(latflow/hdf5 ${check} latflow_writes_the_vortex ${MPIEXEC_EXECUTABLE}
    $<TARGET_FILE:latflow>)
endif()
