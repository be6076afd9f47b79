if(NOT TARGET latbench)
  return()
endif()

set(launch ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG})
set(quickly --seconds 0.0001)

# latbench verifies every method of every row, and fails if one is wrong.
function(latbench_verifies name ranks)
  latcomm_add_test(latbench/${name} ${launch} ${ranks} $<TARGET_FILE:latbench> ${ARGN} ${quickly})
endfunction()

latbench_verifies(short_table 2 halo)
latbench_verifies(sweep 2 halo --sweep --only 8^3 --only c3 --memory malloc --periodic all)
latbench_verifies(one_axis 3 halo --block 5 --width 3)
latbench_verifies(eight_axes 2 halo --block 2x2x2x1x2x2x1x3 --cut 3 --periodic all --shape star)
latbench_verifies(corners 6 halo --block 5x4x3 --ranks 3x1x2 --width 2 --components 3)
latbench_verifies(wrapped_corners 4 halo --block 9x3x8x2 --ranks 2x2x1x1 --periodic all)
latbench_verifies(random_shapes 2 survey -g halo -g halo-malloc -g halo-split -g halo-wrap
  --seed 7 --shapes 4)
set(faces -g halo-faces -g faces-pieces -g halo-overlap -g overlap-pieces -g halo-fresh
  -g fresh-pieces --shapes 2 --work 20)
foreach(ranks 1 2 3)
  latbench_verifies(faces/${ranks} ${ranks} survey ${faces})
endforeach()
foreach(ranks 1 3 4)
  latbench_verifies(features/${ranks} ${ranks} survey -g features -g transfers -g edges -g regions
    --only 8^3)
endforeach()
latbench_verifies(threaded_peers 1 survey -g features --only threads)
set_property(TEST latbench/threaded_peers APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=2)
latbench_verifies(uneven_transfers 2 survey -g transfers --only 65^3)
latbench_verifies(kernel 2 survey -g kernel --only 32^3)
latbench_verifies(setup 2 survey -g setup)
if(TARGET latcomm_offload)
  latbench_verifies(devices 3 survey -g devices --only 8^3)
  set_property(TEST latbench/devices APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
endif()
set(lattice -g links -g exchange -g exchange-alloc -g channels -g collectives -g latency -g other-sums)
latbench_verifies(lattice/1 1 survey ${lattice} --only 512)
latbench_verifies(lattice/2 2 survey ${lattice})
latbench_verifies(lattice/3 3 survey ${lattice} --only 32768)
latbench_verifies(lattice/4 4 survey ${lattice} --only 512)
set(settings mpi)
if(NOT LATCOMM_ON_MPICH)
  list(APPEND settings ucx)
endif()
foreach(setting IN LISTS settings)
  latcomm_add_test(latbench/survey_by_${setting} env LATBENCH=$<TARGET_FILE:latbench>
                   ${PROJECT_SOURCE_DIR}/scripts/survey ${setting} -g channels --only 32768
                   ${quickly})
endforeach()
foreach(setting hosts hosts-ucx)
  latcomm_add_test(latbench/survey_by_${setting} env LATBENCH=$<TARGET_FILE:latbench>
                   ${PROJECT_SOURCE_DIR}/scripts/survey ${setting} --latency 20 -g faces-pieces
                   --shapes 2 ${quickly})
endforeach()
set(others -g operators -g user-reductions -g scans -g gathers -g exact -g messages -g requests
  -g phases -g windows)
latbench_verifies(others/1 1 survey ${others} --only 512)
latbench_verifies(others/2 2 survey ${others} --only 8)
latbench_verifies(others/3 3 survey ${others} --only 32768)
latbench_verifies(files 3 survey -g files --only 8^3)

add_library(latbench_lossy_mpi MODULE lossy_mpi.c)
latcomm_set_dialect(latbench_lossy_mpi)
target_link_libraries(latbench_lossy_mpi PRIVATE MPI::MPI_C)

foreach(behaviour bad_options_are_refused wrong_results_fail csv_is_consistent worst_rows_repeat
                  layout_is_chosen info_shows_binding survey_is_plotted output_is_checked)
  latcomm_add_test(latbench/${behaviour} ${CMAKE_CURRENT_SOURCE_DIR}/behaviour ${behaviour}
                   $<TARGET_FILE:latbench> $<TARGET_FILE:latbench_lossy_mpi> ${launch})
endforeach()
