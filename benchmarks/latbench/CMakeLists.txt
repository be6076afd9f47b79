latcomm_add_program(latbench)
target_include_directories(latbench PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})

# Where the library may copy with threads, so may its peers.
target_link_libraries(latbench PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_C>)

option(LATCOMM_PETSC "Time PETSc beside latbench's halos, if it is installed for this MPI" ON)
find_package(PkgConfig QUIET)
if(LATCOMM_PETSC AND PkgConfig_FOUND)
  pkg_check_modules(PETSC QUIET PETSc>=3.17)
endif()
if(LATCOMM_PETSC AND PETSC_FOUND)
  # Its header refuses any other MPI than the one that it was built with.
  include(CheckCSourceCompiles)
  set(CMAKE_REQUIRED_INCLUDES ${PETSC_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES MPI::MPI_C ${PETSC_LINK_LIBRARIES})
  check_c_source_compiles("#include <petscsf.h>\nint main(void) { return PetscFinalize(); }"
                          LATCOMM_PETSC_SUITS_MPI)
  if(LATCOMM_PETSC_SUITS_MPI)
    target_compile_definitions(latbench PRIVATE LATBENCH_PETSC)
    target_include_directories(latbench SYSTEM PRIVATE ${PETSC_INCLUDE_DIRS})
    target_link_libraries(latbench PRIVATE ${PETSC_LINK_LIBRARIES})
  endif()
endif()

if(TARGET latcomm_offload)
  set_source_files_properties(stencil/devices.c PROPERTIES
    COMPILE_DEFINITIONS LATBENCH_OFFLOAD COMPILE_FLAGS "${LATCOMM_OFFLOAD_FLAGS}")
  target_link_libraries(latbench PRIVATE latcomm::offload)
  target_link_options(latbench PRIVATE "SHELL:${LATCOMM_OFFLOAD_FLAGS}")
endif()
