if(NOT TARGET latflow)
  return()
endif()

set(checks vortex layouts restart old_checkpoint bad_checkpoints bad_runs lost_output vtk timing)
if(LATCOMM_DATA_DIR)
  list(APPEND checks ghia plots)
endif()
foreach(check IN LISTS checks)
  latcomm_add_test(latflow/${check} ${CMAKE_CURRENT_SOURCE_DIR}/check ${check}
    $<TARGET_FILE:latflow> ${MPIEXEC_EXECUTABLE} ${LATCOMM_DATA_DIR})
endforeach()
