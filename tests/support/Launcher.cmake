# How the tests start ranks on any MPI: sets test_environment, launcher_dir and MPIEXEC_EXECUTABLE.

add_library(polite_mpich MODULE ${CMAKE_CURRENT_LIST_DIR}/polite_mpich.c) # always, to be linted
latcomm_set_dialect(polite_mpich)
target_link_libraries(polite_mpich PRIVATE ${CMAKE_DL_LIBS})

# Only the transports for one machine: probing for others is slow.
set(test_environment UCX_TLS=self,sm)
# hwloc's search for PCI devices and GPUs would be half of a job's start. It still finds the cores,
# caches and NUMA nodes.
list(APPEND test_environment HWLOC_COMPONENTS=-linuxio,-pci HWLOC_PLUGINS_PATH=/none)
if(LATCOMM_ON_MPICH)
  list(APPEND test_environment LD_PRELOAD=$<TARGET_FILE:polite_mpich>)
  # Criterion's child process does not inherit the descriptor that MPICH would reach mpiexec by.
  list(APPEND MPIEXEC_PREFLAGS -pmi-port -localhost 127.0.0.1)
else()
  list(APPEND test_environment
    OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
    OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
    OMPI_MCA_oob_tcp_if_include=lo
    OMPI_MCA_odls_base_sigkill_timeout=0 # or mpirun lingers for seconds after each failure
    OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader)
  execute_process(COMMAND ${MPIEXEC_EXECUTABLE} --version OUTPUT_VARIABLE launcher_version)
  if(launcher_version MATCHES "\\(Open MPI\\) 5") # its UCX windows print errors on one machine
    list(APPEND test_environment OMPI_MCA_osc=^ucx)
  endif()
endif()

# It comes first in the tests' PATH, so that a script that calls mpirun gets this build's MPI too.
set(launcher_dir ${CMAKE_CURRENT_BINARY_DIR}/launcher)
list(JOIN MPIEXEC_PREFLAGS " " launcher_flags)
file(GENERATE OUTPUT ${launcher_dir}/mpirun
  CONTENT "#!/bin/sh\nexec '${MPIEXEC_EXECUTABLE}' ${launcher_flags} \"$@\"\n"
  FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE WORLD_READ WORLD_EXECUTE)
set(MPIEXEC_EXECUTABLE ${launcher_dir}/mpirun)
