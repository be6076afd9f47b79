if(NOT TARGET latbench OR NOT TARGET latqcd OR NOT TARGET latflow)
  return()
endif()

set(slurm_wrapper ${CMAKE_CURRENT_SOURCE_DIR}/with-slurm)
foreach(case Sweeps Slurm Refusals Placement Simulation)
  string(TOLOWER ${case} name)
  latcomm_add_test(scale/${name} ${${name}_wrapper}
    ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/scripts
    PROGRAMS=$<TARGET_FILE_DIR:latbench> python3 ${CMAKE_CURRENT_SOURCE_DIR}/test_scale.py ${case})
endforeach()
# These are long, so they start first, and leave no core idle at the end.
set_tests_properties(scale/sweeps scale/slurm scale/simulation PROPERTIES COST 100)
# It first builds the library for the simulator, which takes minutes on a busy machine.
set_tests_properties(scale/simulation PROPERTIES TIMEOUT 480)
