/* The taylor-green and cavity commands. */
#include "latflow/commands.h"
#include "latflow/images.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MOST_STEPS 1e10
#define ROUNDING 1e-6 /* of a step or an interval: a remainder below this is none */

enum {
  OPTION_UNTIL = 512,
  OPTION_STEP,
  OPTION_EVERY,
  OPTION_CHECKPOINT,
  OPTION_SAVE_EVERY,
  OPTION_RESTART,
  OPTION_VTK,
  OPTION_HDF5
};

typedef struct {
  flow_desc flow;
  double until, step, every;
  int64_t save_every;
  const char *checkpoint, *restart, *vtk, *hdf5;
} run_options;

/* ParaView chooses its reader by the ending, which also keeps the outputs apart. */
static void check_ending(const char *option, const char *path, const char *ending, bool wanted) {
  const char *dot = path ? strrchr(path, '.') : NULL;
  if (path && (dot && !strcmp(dot, ending)) != wanted)
    cli_fail("%s is \"%s\", but must %s in %s", option, path, wanted ? "end" : "not end", ending);
}

static void check_paths(const run_options *options) {
  check_ending("--vtk", options->vtk, ".vti", true);
  check_ending("--checkpoint", options->checkpoint, ".vti", false);
  if (!options->hdf5) return;
  check_ending("--hdf5", options->hdf5, ".h5", true);
  check_ending("--checkpoint", options->checkpoint, ".h5", false);
  check_ending("--checkpoint", options->checkpoint, ".xdmf", false);
  if (strpbrk(basename(options->hdf5), ":|"))
    cli_fail("--hdf5 is \"%s\", but XDMF cannot name a file with a colon or a bar", options->hdf5);
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  run_options *options = state->input;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = &options->flow; break;
  case OPTION_UNTIL: options->until = positive_real(state, "--until", text); break;
  case OPTION_STEP: options->step = positive_real(state, "--step", text); break;
  case OPTION_EVERY: options->every = positive_real(state, "--every", text); break;
  case OPTION_SAVE_EVERY:
    options->save_every = cli_integer(state, "--save-every", text, 1, INT32_MAX);
    break;
  case OPTION_CHECKPOINT: options->checkpoint = text; break;
  case OPTION_VTK: options->vtk = text; break;
  case OPTION_HDF5: options->hdf5 = text; break;
  case OPTION_RESTART: options->restart = text; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static void parse(int argc, char **argv, const char *summary, run_options *options) {
  static const struct argp_option list[] = {
      {"until", OPTION_UNTIL, "T", 0, "The time at which to stop (3; cavity: 10 + R/20)", 0},
      {"step", OPTION_STEP, "DT", 0, "The longest time step (a stable one)", 0},
      {"every", OPTION_EVERY, "T", 0, "Time between energy lines (0.1; cavity: 1)", 0},
      {"checkpoint", OPTION_CHECKPOINT, "FILE", 0, "Save the flow, as it runs and at the end", 0},
      {"save-every", OPTION_SAVE_EVERY, "LINES", 0, "Energy lines between checkpoints (10)", 0},
      {"restart", OPTION_RESTART, "FILE", 0, "Go on from a checkpoint, on any rank count", 0},
      {"vtk", OPTION_VTK, "FILE.vti", 0, "Write the last velocity and pressure for ParaView", 0},
      {"hdf5", OPTION_HDF5, "FILE.h5", 0, "The same for h5py too, with FILE.xdmf beside it", 0},
      {0}};
  options->flow.comm = &comm_latcomm;
  cli_parse(&(struct argp){list, parse_option, .doc = summary, .children = flow_options}, argc,
            argv, options);
  check_paths(options);
  if (options->save_every && !options->checkpoint) cli_fail("--save-every needs --checkpoint FILE");
  if (options->save_every == 0) options->save_every = 10;
  if (options->step == 0) options->step = flow_safe_step(&options->flow);
}

/* So that a mistyped folder, a name that XDMF refuses or a library without HDF5 shows before the
 * run. */
static void check_can_write(const flow_state *flow, const char *path, bool is_hdf5) {
  if (!path) return;
  lat_file *file = NULL;
  cli_check(lat_file_open(flow->grid, path, LAT_FILE_REPLACE, &file));
  lat_file_part corner = {.region.count = {1, 1, 1}};
  lat_status status =
      is_hdf5 ? lat_field_write_dataset(flow->pressure.field, file, "p", &corner) : LAT_OK;
  if (is_hdf5 && status == LAT_OK) status = lat_file_write_xdmf(file);
  cli_check(lat_file_discard(&file));
  cli_check(status);
}

/* In equal steps. Gives the energy. */
static double advance_to(flow_state *flow, double time, double longest_step) {
  double duration = time - flow->time, energy = 0;
  double steps = fmax(1, ceil(duration / longest_step - ROUNDING));
  for (int64_t i = 0; i < (int64_t)steps; i++) energy = flow_advance(flow, duration / steps);
  flow->time = time;
  return energy;
}

static void print_energy(const flow_state *flow, double energy) {
  cli_print("energy %.12g %.15g\n", flow->time, energy);
}

/* Lines fall on multiples of the interval, so a restart takes the steps of an unbroken run. */
static void run_to_end(flow_state *flow, const run_options *options) {
  print_energy(flow, flow_energy(flow));
  int64_t line = (int64_t)(flow->time / options->every + ROUNDING);
  while (flow->time < options->until) {
    double time = (double)++line * options->every;
    bool last = time >= options->until - ROUNDING * options->every;
    print_energy(flow, advance_to(flow, last ? options->until : time, options->step));
    if (options->checkpoint && (last || line % options->save_every == 0))
      flow_save(flow, options->checkpoint);
  }
}

static int simulate(const run_options *options) {
  double steps = options->until / fmin(options->step, options->every);
  if (steps > MOST_STEPS)
    cli_fail("--until %g takes %.1e steps, but the limit is %.0e", options->until, steps,
             MOST_STEPS);
  flow_state *flow = flow_create(&options->flow);
  check_can_write(flow, options->checkpoint, false);
  check_can_write(flow, options->vtk, false);
  check_can_write(flow, options->hdf5, true);
  if (options->restart) flow_restore(flow, options->restart);
  if (flow->time >= options->until)
    cli_fail("the checkpoint is at time %g, so --until must be later", flow->time);
  print_flow(flow);
  double began = MPI_Wtime();
  flow->seconds_communicating = 0;
  run_to_end(flow, options);
  double seconds = MPI_Wtime() - began;
  cli_print("# %.3g s, %.0f%% of it communicating by %s\n", seconds,
            100 * flow->seconds_communicating / seconds, flow->desc.comm->name);
  if (flow->desc.problem->report) flow->desc.problem->report(flow);
  if (options->vtk) flow_write_vtk(flow, options->vtk);
  if (options->hdf5) flow_write_hdf5(flow, options->hdf5);
  flow_destroy(flow);
  return EXIT_SUCCESS;
}

int run_taylor_green(int argc, char **argv) {
  run_options options = {default_vortex, .until = 3, .every = 0.1};
  parse(argc, argv, "Prints \"energy TIME VALUE\" as a Taylor-Green vortex decays.", &options);
  return simulate(&options);
}

int run_cavity(int argc, char **argv) {
  run_options options = {{&cavity, .size = 128, .reynolds = 100}, .every = 1};
  parse(argc, argv,
        "Prints \"energy TIME VALUE\" as the flow in a lid-driven cavity settles, then "
        "\"u Y VALUE\" along x = 0.5 and \"v X VALUE\" along y = 0.5.",
        &options);
  if (options.until == 0) options.until = 10 + options.flow.reynolds / 20;
  return simulate(&options);
}
