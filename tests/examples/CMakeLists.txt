# Each example is one file that runs on 4 ranks without arguments, and fails if its result is wrong.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 11)
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic>")
file(GLOB examples CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/docs/examples/*.c ${PROJECT_SOURCE_DIR}/docs/examples/*.cpp)
if(NOT LATCOMM_HAS_HDF5)
  list(FILTER examples EXCLUDE REGEX "/hdf5\\.c$")
endif()
foreach(example IN LISTS examples)
  cmake_path(GET example STEM name)
  add_executable(example_${name} ${example})
  latcomm_set_dialect(example_${name})
  target_link_libraries(example_${name} PRIVATE latcomm::latcomm m
    $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)
  latcomm_add_test(examples/${name} ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
    $<TARGET_FILE:example_${name}>)
endforeach()

latcomm_add_test(examples/quotes_match_their_files
  ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/quotes.cmake)

if(TARGET latcomm_offload)
  add_executable(example_openmp ${PROJECT_SOURCE_DIR}/docs/examples/gpu/openmp.c)
  latcomm_set_dialect(example_openmp)
  target_link_libraries(example_openmp PRIVATE latcomm::offload latcomm_offload_flags)
  latcomm_add_test(examples/openmp ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} 4
    $<TARGET_FILE:example_openmp>)
  set_property(TEST examples/openmp APPEND PROPERTY ENVIRONMENT OMP_NUM_THREADS=1)
endif()
