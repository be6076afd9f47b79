# Whole jobs, judged from outside: what they print, how they end, and what they leave behind.
add_executable(test_jobs jobs.c)
latcomm_set_dialect(test_jobs)
target_link_libraries(test_jobs PRIVATE test_harness test_workout latcomm_objects)

add_executable(test_endings endings.c)
latcomm_set_dialect(test_endings)
target_link_libraries(test_endings PRIVATE latcomm::latcomm pthread)

foreach(case small_shared_memory no_room_at_all shared_memory_fills_up no_shared_windows
             ucx_windows killed_rank finalize_without_destroy finalize_after_threads
             destroy_inside_finalize no_hook_on_one_rank close_after_finalize killed_append)
  latcomm_add_test(jobs/${case} ${CMAKE_CURRENT_SOURCE_DIR}/run ${case} ${MPIEXEC_EXECUTABLE}
    $<TARGET_FILE:test_jobs> $<TARGET_FILE:test_endings>)
endforeach()
