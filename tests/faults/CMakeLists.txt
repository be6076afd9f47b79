# The library's calls to the C library and to libnuma go through shim.c, as do those to MPI.
latcomm_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_faults PRIVATE test_workout)
foreach(function malloc calloc realloc reallocarray posix_memalign free mbind numa_available
                 open close pread pwrite fstat fstatfs fsync fchmod rename
                 lat_reach_agreement lat_all lat_compare_calls lat_signed_send lat_signed_trade)
  target_link_options(test_faults PRIVATE LINKER:--wrap=${function})
endforeach()
