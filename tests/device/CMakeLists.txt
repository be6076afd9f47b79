# Plans on devices, against the oracle of the stencil tests.
list(APPEND test_environment OMP_NUM_THREADS=1) # the ranks already outnumber the cores
latcomm_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
target_sources(test_device PRIVATE
  ../stencil/oracle.c ../stencil/cases.c ../stencil/random_halos.c ../stencil/random_transfers.c)
target_link_libraries(test_device PRIVATE test_gpu_mpi)
target_compile_options(test_device PRIVATE -ffp-contract=off)
foreach(function malloc calloc realloc reallocarray posix_memalign)
  target_link_options(test_device PRIVATE LINKER:--wrap=${function})
endforeach()

if(TARGET latcomm_offload)
  target_compile_definitions(test_device PRIVATE WITH_OFFLOAD)
  target_link_libraries(test_device PRIVATE latcomm_offload_objects)
  target_link_options(test_device PRIVATE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")
endif()
