/* latqcd dslash: times the hopping term and a solver iteration, by latcomm and by plain MPI. */
#include "common/rounds.h"
#include "latqcd/commands.h"
#include "latqcd/wilson/synthetic.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  int64_t extent[AXES], ranks[AXES];
  int64_t iterations; /* in a round; 0: as many as fill round_seconds */
  int64_t rounds;
  bool uses[COMM_METHODS], csv;
} dslash_options;

static const char *const method_names[] = {"latcomm", "mpi", "both", NULL};
static const double round_seconds = 0.01, check_tolerance = 1e-12;

enum { SIZE = 256, RANKS, COMM, ITERATIONS, ROUNDS, CSV };
enum { MAX_ROUNDS = 1000 };

static const struct argp_option option_list[] = {
    {"size", SIZE, "XxYxZxT", 0, "The whole lattice, in even extents (8x8x8x16)", 0},
    {"ranks", RANKS, "AxBxCxD", 0, RANKS_HELP, 0},
    {"comm", COMM, "METHOD", 0, "latcomm, mpi or both (default)", 0},
    {"iterations", ITERATIONS, "N", 0, "Applications in each round (as many as take 10 ms)", 0},
    {"rounds", ROUNDS, "N", 0, "Rounds, in which the methods take turns (21)", 0},
    {"csv", CSV, 0, 0, "Print a header and one row for each method", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  dslash_options *options = state->input;
  switch (key) {
  case SIZE: parse_four(state, "--size", text, 2, options->extent); break;
  case RANKS: parse_four(state, "--ranks", text, 0, options->ranks); break;
  case COMM: {
    int choice = cli_choice(state, "--comm", text, method_names);
    options->uses[COMM_LATCOMM] = choice != COMM_MPI;
    options->uses[COMM_MPI] = choice != COMM_LATCOMM;
    break;
  }
  case ITERATIONS:
    options->iterations = cli_integer(state, "--iterations", text, 1, INT32_MAX);
    break;
  case ROUNDS: options->rounds = cli_integer(state, "--rounds", text, 1, MAX_ROUNDS); break;
  case CSV: options->csv = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

typedef struct {
  lattice space;
  hopping hop;
  solver cg;
  fermion in, out;
} workload;

/* Each gives the seconds that `count` applications took on this rank. */

static double time_hops(workload *work, int64_t count) {
  spinor *odd = work->out.parity[ODD];
  LAT_CHECK(lat_barrier(work->space.grid));
  double start = MPI_Wtime();
  for (int64_t i = 0; i < count; i++) { /* there and back, as in a solver */
    if (i % 2 == 0)
      hopping_apply(&work->hop, ODD, odd, work->in.parity[EVEN]);
    else
      hopping_apply(&work->hop, EVEN, work->out.parity[EVEN], odd);
  }
  return MPI_Wtime() - start;
}

static double time_iterations(workload *work, int64_t count) {
  enum { BATCH = 32 }; /* a solve that goes on and on ends in slow subnormal numbers */
  double seconds = 0;
  for (int64_t done = 0; done < count;) {
    memset(work->out.parity[EVEN], 0, work->hop.mailbox[EVEN].count * sizeof(spinor));
    solver_restart(&work->cg, &work->out, &work->in);
    LAT_CHECK(lat_barrier(work->space.grid));
    double start = MPI_Wtime();
    do solver_iterate(&work->cg, &work->out);
    while (++done < count && done % BATCH);
    seconds += MPI_Wtime() - start;
  }
  return seconds;
}

enum { KERNELS = 2 };
static const struct {
  const char *name;
  double (*time)(workload *work, int64_t count);
  double flops_per_even_site;
} kernels[KERNELS] = {{"hop", time_hops, HOP_FLOPS_PER_SITE},
                      {"solver", time_iterations, ITERATION_FLOPS_PER_SITE}};

/* Seconds for one application, on the slowest rank. */
static double time_round(workload *work, int kernel, comm_method method, int64_t count) {
  work->hop.comm.method = method;
  return slowest(kernels[kernel].time(work, count)) / (double)count;
}

typedef struct {
  double seconds[COMM_METHODS], gflops[COMM_METHODS], share[COMM_METHODS];
  double speedup; /* of latcomm over MPI, if both ran */
} timing;

static timing time_kernel(workload *work, int kernel, const dslash_options *options) {
  double seconds[COMM_METHODS][MAX_ROUNDS] = {0};
  int64_t count = options->iterations, rounds = options->rounds;
  if (!count)
    count = (int64_t)fmin(1 + round_seconds / time_round(work, kernel, COMM_NONE, 4), 1e4);
  for (int64_t round = 0; round < rounds; round++)
    for (int turn = 0; turn < COMM_METHODS; turn++) {
      comm_method method = (round + turn) % COMM_METHODS;
      if (options->uses[method]) seconds[method][round] = time_round(work, kernel, method, count);
    }

  timing result = {0};
  double even_sites = (double)lat_domain_global_sites(work->space.domain) / 2;
  for (comm_method method = 0; method < COMM_NONE; method++) {
    if (!options->uses[method]) continue;
    result.seconds[method] = median(seconds[method], rounds);
    result.gflops[method] =
        1e-9 * kernels[kernel].flops_per_even_site * even_sites / result.seconds[method];
    result.share[method] = fmax(0, 1 - median_ratio(seconds[COMM_NONE], seconds[method], rounds));
  }
  if (options->uses[COMM_LATCOMM] && options->uses[COMM_MPI])
    result.speedup = median_ratio(seconds[COMM_MPI], seconds[COMM_LATCOMM], rounds);
  return result;
}

/* Each check has its own fermion, so that a ghost left from another cannot pass. */
static double check_method(workload *work, comm_method method, int seed) {
  work->hop.comm.method = method;
  synthetic_fermion(&work->in, &work->space, seed);
  for (int parity = 0; parity < PARITIES; parity++)
    hopping_apply(&work->hop, parity, work->out.parity[parity], work->in.parity[!parity]);
  double error = synthetic_error(&work->out, &work->space, seed);
  if (!(error <= check_tolerance))
    cli_fail("the hopping term by %s is wrong by %.3g", method_names[method], error);
  return error;
}

static void print_csv(const lattice *space, const timing timings[], const dslash_options *options) {
  cli_print("comm,ranks,grid,lattice");
  for (int kernel = 0; kernel < KERNELS; kernel++) {
    const char *name = kernels[kernel].name;
    cli_print(",%s_seconds,%s_gflops,%s_comm_share", name, name, name);
  }
  cli_print("\n");
  for (comm_method method = 0; method < COMM_NONE; method++) {
    if (!options->uses[method]) continue;
    cli_print("%s,%d," SHAPE_FORMAT "," SHAPE_FORMAT, method_names[method],
              lat_grid_size(space->grid), SHAPE(space->ranks), SHAPE(space->extent));
    for (const timing *time = timings; time < timings + KERNELS; time++)
      cli_print(",%.6e,%.6g,%.4f", time->seconds[method], time->gflops[method],
                time->share[method]);
    cli_print("\n");
  }
}

static void print_table(const lattice *space, const timing timings[], const dslash_options *options,
                        double error) {
  cli_print("lattice " SHAPE_FORMAT "\nranks " SHAPE_FORMAT "\ncheck ok, largest error %.1e\n\n",
            SHAPE(space->extent), SHAPE(space->ranks), error);
  cli_print("kernel  comm     microseconds   Gflop/s  communicating  speed-up\n");
  for (int kernel = 0; kernel < KERNELS; kernel++)
    for (comm_method method = 0; method < COMM_NONE; method++) {
      const timing *time = &timings[kernel];
      if (!options->uses[method]) continue;
      cli_print("%-7s %-8s %12.3f %9.2f %13.0f%%", kernels[kernel].name, method_names[method],
                1e6 * time->seconds[method], time->gflops[method], 100 * time->share[method]);
      if (method == COMM_LATCOMM && time->speedup > 0) cli_print(" %8.2fx", time->speedup);
      cli_print("\n");
    }
}

int run_dslash(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list,
      .parser = parse_option,
      .doc = "Check and time the Wilson hopping term and a solver iteration on random links."};
  dslash_options options = {.extent = {8, 8, 8, 16}, .rounds = 21, .uses = {true, true, true}};
  cli_parse(&parser, argc, argv, &options);

  workload work = {.space = lattice_create(options.extent, options.ranks,
                                           AXES * sizeof(su3) + SOLVE_BYTES_PER_SITE)};
  matrix_field links = synthetic_links(&work.space);
  work.hop = hopping_create(&work.space, &links, 1);
  matrix_field_destroy(&links);
  work.cg = solver_create(&work.space, &work.hop, 0.2, false);
  work.in = fermion_create(&work.space);
  work.out = fermion_create(&work.space);

  double error = 0;
  for (comm_method method = 0; method < COMM_NONE; method++)
    if (options.uses[method]) error = fmax(error, check_method(&work, method, (int)method));
  timing timings[KERNELS];
  for (int kernel = 0; kernel < KERNELS; kernel++)
    timings[kernel] = time_kernel(&work, kernel, &options);
  if (options.csv)
    print_csv(&work.space, timings, &options);
  else
    print_table(&work.space, timings, &options, error);

  fermion_destroy(&work.out);
  fermion_destroy(&work.in);
  solver_destroy(&work.cg);
  hopping_destroy(&work.hop);
  lattice_destroy(&work.space);
  return EXIT_SUCCESS;
}
