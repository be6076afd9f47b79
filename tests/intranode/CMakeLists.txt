# The real collectives of a node on made-up machines, with every read of shared memory counted.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  return() # the members are coroutines, whose stacks a sanitizer does not know
endif()
file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/lattice/collective/intranode/*.c)
add_executable(test_intranode ${sources} ../support/intranode.c ${PROJECT_SOURCE_DIR}/lattice/core/cache.c
  ${PROJECT_SOURCE_DIR}/shm/sync/mailbox.c ${PROJECT_SOURCE_DIR}/shm/sync/tree.c)
latcomm_set_dialect(test_intranode)
target_compile_options(test_intranode PRIVATE
  -DLAT_NO_CLONES -include ${CMAKE_CURRENT_SOURCE_DIR}/probe.h)
target_include_directories(test_intranode PRIVATE
  $<TARGET_PROPERTY:latcomm_objects,INCLUDE_DIRECTORIES>)
target_link_libraries(test_intranode PRIVATE MPI::MPI_C m)

foreach(test counts shapes absent)
  latcomm_add_test(intranode/${test} test_intranode ${test})
endforeach()
