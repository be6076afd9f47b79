/* latqcd pion: the Wilson pion correlator of one gauge configuration. */
#include "latqcd/commands.h"
#include "latqcd/wilson/source.h"

#include <stdlib.h>

typedef struct {
  gauge_request gauge;
  source_desc source;
  double kappa, time_factor, tolerance;
  int64_t iteration_limit;
  comm_method method;
  bool exact_sums, boundary_is_given;
} pion_options;

enum { KAPPA = 256, BOUNDARY, SLICE, STEPS, WEIGHT, TOLERANCE, LIMIT, EXACT, COMM };

static const struct argp_option option_list[] = {
    {"kappa", KAPPA, "K", 0, "The hopping parameter (required)", 0},
    {"boundary", BOUNDARY, "KIND", 0, "In time: antiperiodic (default), periodic or open", 0},
    {"source-slice", SLICE, "T", 0, "The time slice of the source (0)", 0},
    {"smear-steps", STEPS, "N", 0, "Times to smear the source (0)", 0},
    {"smear-weight", WEIGHT, "W", 0, "Of the Laplacian in each smearing step (0.2)", 0},
    {"tolerance", TOLERANCE, "R", 0, "The relative residual that ends a solve (1e-12)", 0},
    {"max-iterations", LIMIT, "N", 0, "A solve that needs more fails (10000)", 0},
    {"exact-sums", EXACT, 0, 0, "Give the same bits on every rank grid", 0},
    {"comm", COMM, "METHOD", 0, "How the solver communicates: latcomm (default) or mpi", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  static const char *const boundaries[] = {"antiperiodic", "open", "periodic", NULL}; /* -1, 0, 1 */
  static const char *const methods[] = {"latcomm", "mpi", NULL};
  pion_options *options = state->input;
  source_desc *source = &options->source;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = &options->gauge; break;
  case KAPPA: options->kappa = cli_real(state, "--kappa", text); break;
  case BOUNDARY:
    options->time_factor = cli_choice(state, "--boundary", text, boundaries) - 1;
    options->boundary_is_given = true;
    break;
  case SLICE: source->slice = cli_integer(state, "--source-slice", text, 0, INT32_MAX); break;
  case STEPS: source->smear_steps = cli_integer(state, "--smear-steps", text, 0, 100000); break;
  case WEIGHT: source->smear_weight = cli_real(state, "--smear-weight", text); break;
  case TOLERANCE: options->tolerance = cli_real(state, "--tolerance", text); break;
  case LIMIT:
    options->iteration_limit = cli_integer(state, "--max-iterations", text, 1, INT32_MAX);
    break;
  case EXACT: options->exact_sums = true; break;
  case COMM: options->method = cli_choice(state, "--comm", text, methods); break;
  case ARGP_KEY_END:
    if (options->kappa <= 0) argp_error(state, "give a positive --kappa, such as 0.12");
    if (options->tolerance <= 0 || options->tolerance >= 1)
      argp_error(state, "--tolerance must lie between 0 and 1");
    break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static void add_density(double *density, const lattice *space, const fermion *psi) {
  for (int64_t site = 0; site < space->sites; site++) {
    double norm = 0;
    spinors_norms(&norm, fermion_at(psi, space, site), 1);
    density[site] += norm;
  }
}

/* Sums |propagator|^2 at each site, over all twelve sources. */
static void propagate(double *density, const gauge_file *gauge, solver *cg,
                      const pion_options *options) {
  const lattice *space = &gauge->space;
  matrix_field source = source_create(space, &gauge->links, &options->source);
  fermion b = fermion_create(space), x = fermion_create(space);
  for (int column = 0; column < SPINS * COLOURS; column++) {
    /* The Wilson matrix is (1 - kappa H) / (2 kappa). */
    source_column(&b, space, &source, column / COLOURS, column % COLOURS, 2 * options->kappa);
    solve_result result = solver_solve(cg, &x, &b, options->tolerance, options->iteration_limit);
    if (!(result.residual <= options->tolerance))
      cli_fail("solve %d did not converge: after %" PRId64 " iterations the residual is %.3g, but "
               "the tolerance is %.3g",
               column + 1, result.iterations, result.residual, options->tolerance);
    cli_print("solve %d of %d: %" PRId64 " iterations, residual %.3e\n", column + 1,
              SPINS * COLOURS, result.iterations, result.residual);
    add_density(density, space, &x);
  }
  fermion_destroy(&x);
  fermion_destroy(&b);
  matrix_field_destroy(&source);
}

static void print_correlator(const double *density, const lattice *space, const solver *cg) {
  for (int64_t slice = 0; slice < space->extent[TIME]; slice++) {
    int64_t first = 0, count = lattice_slice(space, slice, &first);
    cli_print("C %" PRId64 " %.16e\n", slice, solver_sum(cg, density + first, count));
  }
}

int run_pion(int argc, char **argv) {
  const struct argp parser = {
      .options = option_list,
      .parser = parse_option,
      .doc = "Solve for the Wilson propagator and print the pion correlator as C SLICE VALUE.",
      .children = (struct argp_child[]){{.argp = &gauge_request_parser}, {0}}};
  pion_options options = {
      .source.smear_weight = 0.2, .time_factor = -1, .tolerance = 1e-12, .iteration_limit = 10000};
  cli_parse(&parser, argc, argv, &options);

  gauge_file gauge = gauge_load(&options.gauge, SOLVE_BYTES_PER_SITE);
  const lattice *space = &gauge.space;
  if (options.source.slice >= space->extent[TIME])
    cli_fail("--source-slice is %" PRId64 ", but the last slice is %" PRId64, options.source.slice,
             space->extent[TIME] - 1);
  if (gauge.is_open && options.boundary_is_given && options.time_factor != 0)
    cli_fail("%s has an open time boundary, so --boundary must be open", options.gauge.path);
  hopping hop = hopping_create(space, &gauge.links, options.time_factor);
  hop.comm.method = options.method;
  solver cg = solver_create(space, &hop, options.kappa, options.exact_sums);
  double *density = lattice_allocate(space, space->sites, sizeof *density);

  cli_print("lattice " SHAPE_FORMAT "\n", SHAPE(space->extent));
  cli_print("plaquette %#.15g\n", gauge.means.plaquette);
  propagate(density, &gauge, &cg, &options);
  print_correlator(density, space, &cg);

  free(density);
  solver_destroy(&cg);
  hopping_destroy(&hop);
  gauge_unload(&gauge);
  return EXIT_SUCCESS;
}
