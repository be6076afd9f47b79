# Built with any MPI, so that the linters see it.
add_library(simulated_rank OBJECT heap.c mpi.c)
latcomm_set_dialect(simulated_rank)
target_link_libraries(simulated_rank PRIVATE MPI::MPI_C)

if(LATCOMM_SIMULATED)
  set(wrapped malloc calloc aligned_alloc posix_memalign realloc reallocarray free madvise
              mallinfo2 fopen MPI_Win_allocate_shared MPI_Comm_dup MPI_Cart_create MPI_Comm_create
              MPI_Ibarrier MPI_Test)
  list(TRANSFORM wrapped PREPEND LINKER:--wrap=)
  target_link_options(programs_common INTERFACE ${wrapped})
  target_sources(programs_common INTERFACE $<TARGET_OBJECTS:simulated_rank>)
endif()
