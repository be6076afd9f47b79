# liblatcomm-offload: the one file that needs a compiler for the device. Its object is a target of
# its own, for the tests.

include(CheckCSourceCompiles)
string(MAKE_C_IDENTIFIER "LATCOMM_OFFLOADS_WITH ${LATCOMM_OFFLOAD_FLAGS}" offloads)
set(CMAKE_REQUIRED_FLAGS "${LATCOMM_OFFLOAD_FLAGS}")
check_c_source_compiles("#include <omp.h>\nint main(void) { return !omp_target_alloc(1, 0); }"
  ${offloads})
if(NOT ${offloads})
  unset(${offloads} CACHE) # so that it is tried again
  message(FATAL_ERROR "${CMAKE_C_COMPILER} cannot build a program for OpenMP offload with "
    "LATCOMM_OFFLOAD_FLAGS=\"${LATCOMM_OFFLOAD_FLAGS}\". clang needs -fopenmp and -fopenmp-targets.")
endif()

# Whatever links this is compiled for the device. SHELL: keeps flags that repeat.
add_library(latcomm_offload_flags INTERFACE)
target_compile_options(latcomm_offload_flags INTERFACE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")
target_link_options(latcomm_offload_flags INTERFACE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")

add_library(latcomm_offload_objects OBJECT openmp.c)
latcomm_set_dialect(latcomm_offload_objects)
set_target_properties(latcomm_offload_objects PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(latcomm_offload_objects PRIVATE ${public_includes})
target_link_libraries(latcomm_offload_objects PRIVATE MPI::MPI_C latcomm_offload_flags)
target_compile_options(latcomm_offload_objects PRIVATE -ffp-contract=off)

add_library(latcomm_offload $<TARGET_OBJECTS:latcomm_offload_objects>)
add_library(latcomm::offload ALIAS latcomm_offload)
set_target_properties(latcomm_offload PROPERTIES
  EXPORT_NAME offload OUTPUT_NAME latcomm-offload
  VERSION ${PROJECT_VERSION} SOVERSION ${abi_version})
set_property(TARGET latcomm_offload APPEND PROPERTY INSTALL_RPATH $ORIGIN)
target_link_libraries(latcomm_offload PUBLIC latcomm)
if(BUILD_SHARED_LIBS)
  target_link_options(latcomm_offload PRIVATE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")
else()
  target_link_options(latcomm_offload INTERFACE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")
  set(pc_offload_flags ${LATCOMM_OFFLOAD_FLAGS})
endif()

if(LATCOMM_INSTALL)
  install(TARGETS latcomm_offload EXPORT latcomm-targets)
  configure_file(${PROJECT_SOURCE_DIR}/scripts/cmake/latcomm-offload.pc.in latcomm-offload.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/latcomm-offload.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
