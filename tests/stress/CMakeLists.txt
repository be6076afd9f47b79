latcomm_add_suite(${CMAKE_CURRENT_SOURCE_DIR})
find_package(Threads REQUIRED)
target_link_libraries(test_stress PRIVATE test_workout Threads::Threads)
