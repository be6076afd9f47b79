#include "latqcd/commands.h"

int main(int argc, char **argv) {
  static const cli_command commands[] = {
      {"check", "Verify a gauge file and print its plaquette", run_check},
      {"pion", "Compute the Wilson pion correlator of a gauge file", run_pion},
      {"dslash", "Time the Wilson hopping term and solver, beside plain MPI", run_dslash},
      {0}};
  return cli_main(argc, argv, "Lattice QCD on latcomm.", commands);
}
