# shm/sync between threads, under ThreadSanitizer: x86 alone hides a missing acquire or release.
if(CMAKE_C_FLAGS MATCHES "-fsanitize")
  return() # sanitizers do not mix
endif()
find_package(Threads REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.c ${PROJECT_SOURCE_DIR}/shm/sync/*.c)

function(add_thread_program name)
  add_executable(${name} ${sources}
    ${PROJECT_SOURCE_DIR}/shm/memory/heap.c ${PROJECT_SOURCE_DIR}/shm/memory/pages.c)
  latcomm_set_dialect(${name})
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${name} PRIVATE -fsanitize=thread -O1 -g ${ARGN})
  target_link_options(${name} PRIVATE -fsanitize=thread)
  target_link_libraries(${name} PRIVATE Threads::Threads)
endfunction()

add_thread_program(test_threads)
foreach(protocol ring link pool board locks)
  latcomm_add_test(threads/${protocol} test_threads ${protocol})
endforeach()

# With any one of the three orders relaxed, a race must be found.
foreach(order acquire release acq_rel)
  add_thread_program(test_threads_without_${order}
    -include ${CMAKE_CURRENT_SOURCE_DIR}/weaken.h -DWITHOUT_${order})
  latcomm_add_test(threads/race_without_${order} test_threads_without_${order} pool)
  set_tests_properties(threads/race_without_${order} PROPERTIES
    PASS_REGULAR_EXPRESSION "ThreadSanitizer: data race")
endforeach()
