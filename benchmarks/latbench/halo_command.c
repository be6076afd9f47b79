/* latbench halo: one shape, a short table, or a sweep over 3-D blocks. */
#include "commands.h"
#include "stencil/halo_case.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_WIDTH = 64, WORST_OF_SWEEP = 8 };

/* Keeps the sweep to about a minute, and to the memory of a laptop. */
static const double most_sweep_bytes = 5e8;

typedef struct {
  bench run;
  int64_t block[LAT_MAX_DIMS], ranks[LAT_MAX_DIMS];
  int block_axes, rank_axes, width, components; /* 0: not given */
  int cut;                                      /* -1: not given */
  bool star, wrap_all, user_arrays, split, sweep;
} halo_options;

enum { KEY_CUT = 0x200, KEY_SHAPE, KEY_PERIODIC, KEY_MEMORY, KEY_CALLS, KEY_SWEEP };

static const struct argp_option options[] = {
    {"block", 'b', "AxBxC", 0, "Sites of each rank, fastest axis first: 1 to 8 axes (32x32x32)", 0},
    {"components", 'c', "N", 0, "Doubles at each site (1)", 0},
    {"width", 'w', "N", 0, "Ghost layers (1)", 0},
    {"cut", KEY_CUT, "AXIS", 0, "Put all ranks along this axis, from 0 (the slowest)", 0},
    {"ranks", 'r', "AxBxC", 0, "The rank grid, in place of --cut", 0},
    {"shape", KEY_SHAPE, "box|star", 0, "With edges and corners, or faces only (box)", 0},
    {"periodic", KEY_PERIODIC, "cut|all", 0, "Which axes wrap (cut)", 0},
    {"memory", KEY_MEMORY, "library|malloc", 0, "Who allocates latcomm's arrays (library)", 0},
    {"calls", KEY_CALLS, "one|split", 0, "lat_halo_exchange, or begin and complete (one)", 0},
    {"sweep", KEY_SWEEP, NULL, 0, "Blocks of 4^3 to 256^3, 1 to 24 components, widths 1 to 3", 0},
    {0}};

static bool is_second(struct argp_state *state, const char *option, const char *text,
                      const char *first, const char *second) {
  return cli_choice(state, option, text, (const char *const[]){first, second, NULL}) == 1;
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  halo_options *o = state->input;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = &o->run; break;
  case 'b': o->block_axes = cli_shape(state, "--block", text, 1, INT_MAX, o->block); break;
  case 'r': o->rank_axes = cli_shape(state, "--ranks", text, 1, INT_MAX, o->ranks); break;
  case 'c':
    o->components = (int)cli_integer(state, "--components", text, 1, MOST_COMPONENTS);
    break;
  case 'w': o->width = (int)cli_integer(state, "--width", text, 1, MOST_WIDTH); break;
  case KEY_CUT: o->cut = (int)cli_integer(state, "--cut", text, 0, LAT_MAX_DIMS - 1); break;
  case KEY_SHAPE: o->star = is_second(state, "--shape", text, "box", "star"); break;
  case KEY_PERIODIC: o->wrap_all = is_second(state, "--periodic", text, "cut", "all"); break;
  case KEY_MEMORY: o->user_arrays = is_second(state, "--memory", text, "library", "malloc"); break;
  case KEY_CALLS: o->split = is_second(state, "--calls", text, "one", "split"); break;
  case KEY_SWEEP: o->sweep = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static void run_case(halo_options *o, halo_case shape) {
  shape.star = o->star;
  shape.user_arrays = o->user_arrays;
  if (o->split) shape.feature = HALO_SPLIT;
  if (o->wrap_all) halo_wrap_all(&shape);
  halo_row(&o->run, &shape);
}

static void run_both_cuts(halo_options *o, halo_case cube) {
  halo_case fast = cube, slow = cube;
  halo_cut(&fast, 0);
  halo_cut(&slow, cube.ndims - 1);
  run_case(o, fast);
  run_case(o, slow);
}

static void run_short_table(halo_options *o) {
  run_both_cuts(o, halo_cube(2, 256, 1, 2));
  run_both_cuts(o, halo_cube(3, 4, 1, 1));
  run_both_cuts(o, halo_cube(3, 32, 1, 1));
  run_both_cuts(o, halo_cube(3, 32, 5, 2));
  run_both_cuts(o, halo_cube(3, 96, 1, 1));
  run_both_cuts(o, halo_cube(4, 8, 24, 1));
}

static void run_sweep(halo_options *o) {
  static const int components[] = {1, 3, 8, 24};
  double most_bytes = fmin(most_sweep_bytes, o->run.host.memory_per_rank / 4);
  for (int64_t edge = 4; edge <= 256; edge *= 2)
    for (int c = 0; c < COUNT_OF(components); c++)
      for (int width = 1; width <= 3; width++) {
        halo_case cube = halo_cube(3, edge, components[c], width);
        if (halo_array_bytes(&cube) <= most_bytes) run_both_cuts(o, cube);
      }
}

static void place_ranks(const halo_options *o, halo_case *shape) {
  if (o->cut >= shape->ndims)
    cli_fail("--cut is %d, but the block's axes are 0 to %d", o->cut, shape->ndims - 1);
  if (o->rank_axes && o->cut >= 0) cli_fail("give --cut or --ranks, not both");
  if (o->rank_axes && o->rank_axes != shape->ndims)
    cli_fail("--ranks has %d axes, but --block has %d", o->rank_axes, shape->ndims);
  double product = 1;
  for (int a = 0; a < o->rank_axes; a++) {
    shape->ranks[a] = o->ranks[a];
    shape->periodic[a] = o->ranks[a] > 1;
    product *= (double)o->ranks[a];
  }
  if (o->rank_axes && product != world_size())
    cli_fail("--ranks makes %.0f ranks, but the job has %d", product, world_size());
  if (product == 1) halo_cut(shape, o->cut < 0 ? shape->ndims - 1 : o->cut);
}

static halo_case given_case(const halo_options *o) {
  int ndims = o->block_axes ? o->block_axes : o->rank_axes ? o->rank_axes : 3;
  halo_case shape =
      halo_cube(ndims, 32, o->components ? o->components : 1, o->width ? o->width : 1);
  for (int a = 0; a < o->block_axes; a++) shape.block[a] = o->block[a];
  place_ranks(o, &shape);
  for (int a = 0; a < ndims; a++)
    if ((shape.periodic[a] || o->wrap_all) && shape.width > shape.block[a])
      cli_fail("--width is %d, but the block has %" PRId64 " sites along axis %d, and the MPI "
               "peers reach the next rank only",
               shape.width, shape.block[a], a);
  halo_check_memory(&shape, o->run.host.memory_per_rank, "--block, --components and --width");
  return shape;
}

int halo_command(int argc, char **argv) {
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .doc = "Verifies a halo exchange, and times it beside the best of plain MPI. Without "
             "--block, --components, --width, --cut or --ranks it runs a short table.",
      .children = bench_options};
  halo_options o = {.cut = -1, .run.group = "halo"};
  cli_parse(&parser, argc, argv, &o);
  bool one_case = o.block_axes || o.rank_axes || o.components || o.width || o.cut >= 0;
  if (one_case && o.sweep)
    cli_fail("--sweep has its own blocks, components, widths and cuts; choose among them with "
             "--only, such as --only 32^3 --only w1");
  bench_open(&o.run);
  if (one_case)
    run_case(&o, given_case(&o));
  else if (o.sweep)
    run_sweep(&o);
  else
    run_short_table(&o);
  bench_close(&o.run, o.sweep ? WORST_OF_SWEEP : 0);
  return EXIT_SUCCESS;
}
