#include "latflow/commands.h"

#include <inttypes.h>
#include <limits.h>

enum { OPTION_SIZE = 256, OPTION_RE, OPTION_RANKS, OPTION_COMM };
enum { LEAST_SIZE = 4, MOST_SIZE = 16384 };

double positive_real(struct argp_state *state, const char *option, const char *text) {
  double value = cli_real(state, option, text);
  if (value < 1e-9 || value > 1e12)
    argp_error(state, "%s is \"%s\", but must be from 1e-9 to 1e12", option, text);
  return value;
}

static void parse_ranks(struct argp_state *state, const char *text, flow_desc *desc) {
  int64_t ranks[LAT_MAX_DIMS];
  int dims = desc->problem->dims;
  if (cli_shape(state, "--ranks", text, 1, INT_MAX, ranks) != dims || ranks[0] != 1)
    argp_error(state, "--ranks is \"%s\", but must be like %s: x is never cut", text,
               dims == 3 ? "1x2x4" : "1x4");
  for (int axis = 0; axis < dims; axis++) desc->ranks[axis] = (int)ranks[axis];
}

static error_t parse_flow_option(int key, char *text, struct argp_state *state) {
  static const comm_method *const methods[] = {&comm_latcomm, &comm_mpi};
  const char *const method_names[] = {comm_latcomm.name, comm_mpi.name, NULL};
  flow_desc *desc = state->input;
  switch (key) {
  case OPTION_SIZE: desc->size = cli_integer(state, "--size", text, LEAST_SIZE, MOST_SIZE); break;
  case OPTION_RE: desc->reynolds = positive_real(state, "--re", text); break;
  case OPTION_RANKS: parse_ranks(state, text, desc); break;
  case OPTION_COMM: desc->comm = methods[cli_choice(state, "--comm", text, method_names)]; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static const struct argp flow_parser = {
    .options =
        (const struct argp_option[]){
            {"size", OPTION_SIZE, "N", 0, "Cells along each side (64; cavity: 128)", 0},
            {"re", OPTION_RE, "R", 0, "Reynolds number (1600; cavity: 100)", 0},
            {"ranks", OPTION_RANKS, "1xPxQ", 0, "Ranks along each axis (chosen; cavity: 1xP)", 0},
            {"comm", OPTION_COMM, "METHOD", 0, "latcomm or mpi (latcomm; time: both)", 0},
            {0}},
    .parser = parse_flow_option};

const struct argp_child flow_options[] = {{.argp = &flow_parser}, {0}};

void print_flow(const flow_state *flow) {
  cli_print("# %s, Re %g, %" PRId64 "^%d cells, ranks 1", flow->desc.problem->name,
            flow->desc.reynolds, flow->desc.size, flow->dims);
  for (int axis = 1; axis < flow->dims; axis++) cli_print("x%d", lat_grid_ranks(flow->grid, axis));
  cli_print("\n");
}

int main(int argc, char **argv) {
  static const cli_command commands[] = {
      {"taylor-green", "The decay of a vortex in a periodic cube", run_taylor_green},
      {"cavity", "The steady flow in a square with a moving lid", run_cavity},
      {"time", "Times the solver on latcomm beside plain MPI", run_timing},
      {0}};
  return cli_main(argc, argv, "Solves the incompressible Navier-Stokes equations.", commands);
}
