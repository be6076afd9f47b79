# A program of its own, since the stand-in for a GPU-aware MPI replaces MPI's calls.
latcomm_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_gpu_buffers PRIVATE test_gpu_mpi)

# An empty library with the name of NVIDIA's driver.
file(CONFIGURE OUTPUT driver.c CONTENT "int stands_in_for_a_driver;\n")
add_library(test_driver SHARED ${CMAKE_CURRENT_BINARY_DIR}/driver.c)
set_target_properties(test_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_compile_definitions(test_gpu_buffers PRIVATE DRIVER="$<TARGET_FILE:test_driver>")
add_dependencies(test_gpu_buffers test_driver)
