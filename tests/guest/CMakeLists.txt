# Tests that need the machine that scripts/check-guest boots, so ctest does not list them.
add_executable(test_guest nfs.c numa.c)
latcomm_set_dialect(test_guest)
target_link_libraries(test_guest PRIVATE test_harness latcomm_objects
  $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
