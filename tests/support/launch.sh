# shellcheck shell=bash
# Runs chosen tests of a suite without ctest, on machines that are emulated and so slow to start.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_mpi_yield_when_idle=1 \
  OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none \
  OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
  OMPI_MCA_osc=sm,pt2pt OMPI_MCA_coll=basic,libnbc,self,tuned OMPI_MCA_op=^avx \
  HWLOC_PLUGINS_PATH=/none PMIX_MCA_gds=hash
wrapper=() # goes before the program

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Usage: launch RANKS PROGRAM PATTERN...    Each pattern must match a test.
launch() {
  local tests pattern test found output
  tests=$(OMPI_COMM_WORLD_RANK=0 "${wrapper[@]}" "$2" --list-launches | cut -d ' ' -f 1)
  for pattern in "${@:3}"; do
    found=
    for test in $tests; do
      # shellcheck disable=SC2053
      [[ $test == $pattern ]] || continue
      found=yes SECONDS=0
      output=$(timeout 300 mpirun -n "$1" "${wrapper[@]}" "$2" --filter "$test" 2>&1) ||
        fail "$test: $output"
      echo "passed: $test:$1 ($SECONDS s)"
    done
    [[ $found ]] || fail "no test matches $pattern"
  done
}
