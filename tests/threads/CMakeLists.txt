# shm/sync and the transport between threads, under ThreadSanitizer: x86 alone hides a missing
# acquire or release.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  return() # sanitizers do not mix
endif()
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c
  ${PROJECT_SOURCE_DIR}/shm/sync/*.c ${PROJECT_SOURCE_DIR}/lattice/transport/*.c
  ${PROJECT_SOURCE_DIR}/lattice/collective/intranode/*.c ../support/intranode.c)
list(FILTER sources EXCLUDE REGEX "/(tagged_mpi|endpoints|overrun)\\.c$")

# The rest of the library, of which the linker takes what those refer to.
add_library(test_threads_rest STATIC $<TARGET_OBJECTS:latcomm_objects>)
target_link_libraries(test_threads_rest PUBLIC $<TARGET_PROPERTY:latcomm_objects,LINK_LIBRARIES>)

file(GLOB own_sources CONFIGURE_DEPENDS *.c)
add_library(test_threads_linted OBJECT EXCLUDE_FROM_ALL ${own_sources}) # tells the linter their flags
latcomm_set_dialect(test_threads_linted)
target_link_libraries(test_threads_linted PRIVATE latcomm_objects)

function(add_thread_program name)
  add_executable(${name} ${sources})
  latcomm_set_dialect(${name})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF) # or files are linted again
  target_include_directories(${name} PRIVATE
    $<TARGET_PROPERTY:latcomm_objects,INCLUDE_DIRECTORIES>)
  target_compile_options(${name} PRIVATE -fsanitize=thread -O1 -g -DLAT_NO_CLONES ${ARGN})
  # gcc warns that it cannot follow a fence. No data here is guarded by one.
  target_compile_options(${name} PRIVATE $<$<C_COMPILER_ID:GNU>:-Wno-tsan>)
  target_link_options(${name} PRIVATE -fsanitize=thread)
  target_link_libraries(${name} PRIVATE test_threads_rest Threads::Threads)
endfunction()

add_thread_program(test_threads)
foreach(protocol duplex tagged mailbox collectives locks)
  latcomm_add_test(threads/${protocol} test_threads ${protocol})
endforeach()

# With any one of the three orders relaxed, a race must be found.
foreach(order acquire release acq_rel)
  add_thread_program(test_threads_without_${order}
    -include ${CMAKE_CURRENT_SOURCE_DIR}/weaken.h -DWITHOUT_${order})
  latcomm_add_test(threads/race_without_${order} test_threads_without_${order} tagged)
  set_tests_properties(threads/race_without_${order} PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endforeach()
