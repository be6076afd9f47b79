# Whole jobs, judged from outside: what they print, how they end, and what they leave behind.
add_executable(test_jobs jobs.c)
latcomm_set_dialect(test_jobs)
target_link_libraries(test_jobs PRIVATE test_harness test_workout latcomm_objects)
target_link_options(test_jobs PRIVATE LINKER:--wrap=memfd_create)

foreach(program endings isolated)
  add_executable(test_${program} ${program}.c)
  latcomm_set_dialect(test_${program})
  target_link_libraries(test_${program} PRIVATE latcomm::latcomm pthread)
endforeach()

foreach(case small_shared_memory no_room_at_all shared_memory_fills_up no_shared_windows
             ucx_windows killed_rank finalize_without_destroy finalize_after_threads
             destroy_inside_finalize no_hook_on_one_rank close_after_finalize address_limit
             file_limit container_for_each_rank huge_pages_under_ucx finalize_with_windows
             callback_older_on_one_rank killed_append)
  latcomm_add_test(jobs/${case} ${CMAKE_CURRENT_SOURCE_DIR}/run ${case} ${MPIEXEC_EXECUTABLE}
    $<TARGET_FILE_DIR:test_jobs>)
endforeach()
