latcomm_add_program(latbench)
target_include_directories(latbench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Where the library may copy with threads, so may its peers.
if(LATCOMM_OPENMP)
  find_package(OpenMP COMPONENTS C)
  target_link_libraries(latbench PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
endif()
