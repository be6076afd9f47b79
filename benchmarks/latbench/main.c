#include "commands.h"
#include "common/cli.h"

static const cli_command commands[] = {
    {"halo", "Time halo exchanges of any shape", halo_command},
    {"survey", "Time every part of the library, and list the worst rows", survey_command},
    {"layout", "Print the rank grid that latcomm would choose for a job", layout_command},
    {"info", "Show this launch's grid, nodes, binding and memory placement", info_command},
    {"scale", "Time one point of a scaling sweep", scale_command},
    {0},
};

int main(int argc, char **argv) {
  return cli_main(argc, argv, "Verifies latcomm, and times it beside plain MPI.", commands);
}
