# A program of its own, since the stand-in for a GPU-aware MPI replaces MPI's calls.
latcomm_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_gpu_buffers PRIVATE test_gpu_mpi)
