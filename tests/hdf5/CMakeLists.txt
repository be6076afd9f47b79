# HDF5 files, judged by other programs: h5py, h5dump and ParaView.
if(NOT LATCOMM_HAS_HDF5)
  return()
endif()
add_executable(test_hdf5 jobs.c places.c restarts.c scenes.c sites.c)
latcomm_set_dialect(test_hdf5)
target_link_libraries(test_hdf5 PRIVATE test_harness latcomm_objects latcomm_linked_modules)

set(check ${CMAKE_CURRENT_SOURCE_DIR}/run check.py h5py)
set(jobs ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:test_hdf5>)
foreach(case tools_read_our_files we_read_h5py_files values_keep_their_sites release_0_2_0_is_read
    visit_finds_each_mesh matrices_have_one_row xdmf_lies_beside_the_given_path
    views_follow_their_datasets)
  latcomm_add_test(hdf5/${case} ${check} ${case} ${jobs})
endforeach()
set(restarts ${CMAKE_CURRENT_SOURCE_DIR}/run restarts.py)
foreach(case random_layouts_are_read every_type_and_storage_is_read
    large_chunks_are_read_once_in_bounded_memory rewriting_does_not_grow_a_file)
  latcomm_add_test(hdf5/${case} ${restarts} h5py ${case} ${jobs})
endforeach()
latcomm_add_test(hdf5/netcdf_restarts_are_read ${restarts} h5py,netCDF4 netcdf_restarts_are_read
  ${jobs})
foreach(case shows_any_number_of_components shows_staggered_fields_at_each_time
    follows_links_and_utf8_names)
  latcomm_add_test(paraview/${case} ${CMAKE_CURRENT_SOURCE_DIR}/run viewers.py paraview.simple
    ${case} ${jobs})
endforeach()
if(TARGET latflow)
  latcomm_add_test(latflow/hdf5 ${check} latflow_writes_the_vortex ${MPIEXEC_EXECUTABLE}
    $<TARGET_FILE:latflow>)
endif()
