/* The time command: the Taylor-Green vortex by each method, in rounds that take turns. */
#include "common/rounds.h"
#include "latflow/commands.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { OPTION_STEPS = 512, OPTION_ROUNDS, OPTION_CSV };
enum { MOST_ROUNDS = 10000 };

typedef struct {
  flow_desc flow;
  int64_t steps, rounds;
  bool csv;
} timing_options;

typedef struct {
  flow_state *flow;
  double energy;
  double *seconds, *shares; /* of each round: a step's time, and the part that communicates */
} contender;

static error_t parse_option(int key, char *text, struct argp_state *state) {
  timing_options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = &options->flow; break;
  case OPTION_STEPS: options->steps = cli_integer(state, "--steps", text, 1, 1000000); break;
  case OPTION_ROUNDS: options->rounds = cli_integer(state, "--rounds", text, 1, MOST_ROUNDS); break;
  case OPTION_CSV: options->csv = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static void time_round(contender *entry, int64_t round, int64_t steps) {
  flow_state *flow = entry->flow;
  double step = flow_safe_step(&flow->desc);
  MPI_Barrier(MPI_COMM_WORLD);
  flow->seconds_communicating = 0;
  double began = MPI_Wtime();
  for (int64_t i = 0; i < steps; i++) entry->energy = flow_advance(flow, step);
  double seconds = MPI_Wtime() - began, share = flow->seconds_communicating / seconds;
  cli_check(lat_sum_one(flow->grid, &share));
  entry->seconds[round] = slowest(seconds) / (double)steps;
  entry->shares[round] = share / lat_grid_size(flow->grid);
}

static void print_results(contender *entries, int count, const timing_options *options) {
  double ratio = median_ratio(entries[count - 1].seconds, entries[0].seconds, options->rounds);
  if (options->csv) {
    cli_print("comm,ranks,size,seconds_per_step,comm_share,speedup\n");
  } else {
    print_flow(entries[0].flow);
    cli_print("%-8s %14s %14s\n", "method", "ms per step", "communicating");
  }
  for (int i = 0; i < count; i++) {
    const flow_state *flow = entries[i].flow;
    double seconds = median(entries[i].seconds, options->rounds);
    double share = median(entries[i].shares, options->rounds);
    if (options->csv) {
      cli_print("%s,%d,%" PRId64 ",%.6g,%.4f,", flow->desc.comm->name, lat_grid_size(flow->grid),
                flow->desc.size, seconds, share);
      if (count > 1) cli_print("%.3f", i == 0 ? ratio : 1);
      cli_print("\n");
    } else {
      cli_print("%-8s %14.4f %13.0f%%\n", flow->desc.comm->name, 1e3 * seconds, 100 * share);
    }
  }
  if (count > 1 && !options->csv)
    cli_print("latcomm runs at %.2fx the speed of plain MPI\n", ratio);
}

static void parse(int argc, char **argv, timing_options *options) {
  static const struct argp_option list[] = {
      {"steps", OPTION_STEPS, "N", 0, "Time steps in a round (10)", 0},
      {"rounds", OPTION_ROUNDS, "N", 0, "Rounds of each method (15)", 0},
      {"csv", OPTION_CSV, NULL, 0, "Print CSV, with a row for each method", 0},
      {0}};
  const char *summary = "Times the Taylor-Green vortex on latcomm and on plain MPI, in turns.";
  cli_parse(&(struct argp){list, parse_option, .doc = summary, .children = flow_options}, argc,
            argv, options);
}

int run_timing(int argc, char **argv) {
  timing_options options = {default_vortex, .steps = 10, .rounds = 15};
  parse(argc, argv, &options);
  const comm_method *methods[] = {options.flow.comm ? options.flow.comm : &comm_latcomm, &comm_mpi};
  int count = options.flow.comm ? 1 : 2;
  options.flow.other_flows = count - 1;
  contender entries[2];
  for (int i = 0; i < count; i++) {
    options.flow.comm = methods[i];
    entries[i] =
        (contender){flow_create(&options.flow), .seconds = allocate(options.rounds, sizeof(double)),
                    .shares = allocate(options.rounds, sizeof(double))};
    time_round(&entries[i], 0, 1); /* touches the memory and opens the connections */
  }
  for (int64_t round = 0; round < options.rounds; round++)
    for (int turn = 0; turn < count; turn++)
      time_round(&entries[(round + turn) % count], round, options.steps);

  double first = entries[0].energy, second = entries[count - 1].energy;
  if (fabs(first - second) > 1e-12 * first)
    cli_fail("the methods disagree: the energy is %.17g by latcomm, %.17g by MPI", first, second);
  print_results(entries, count, &options);
  for (int i = 0; i < count; i++) {
    flow_destroy(entries[i].flow);
    free(entries[i].seconds);
    free(entries[i].shares);
  }
  return EXIT_SUCCESS;
}
