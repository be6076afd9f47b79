# The toolchain for SimGrid's simulated clusters, in which all ranks live in one process.
set(CMAKE_C_COMPILER smpicc)
set(MPI_C_COMPILER smpicc)
set(CMAKE_C_FLAGS_INIT "-DSMPI_NO_OVERRIDE_MALLOC -DLAT_SIMULATED")
set(LATCOMM_SIMULATED ON)

# Each rank gets its own copy of a program's variables, but not of a shared library's.
set(BUILD_SHARED_LIBS OFF CACHE BOOL "Build a shared library")
foreach(real_machine_only OPENMP NUMA OTF2 HDF5 PETSC)
  set(LATCOMM_${real_machine_only} OFF CACHE BOOL "Not in the simulator")
endforeach()
