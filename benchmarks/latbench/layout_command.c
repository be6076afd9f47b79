/* latbench layout: the rank grid that latcomm would choose for a job. */
#include "commands.h"
#include "stencil/array.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
  int64_t extent[LAT_MAX_DIMS], ranks[LAT_MAX_DIMS], multiple[LAT_MAX_DIMS], periodic[LAT_MAX_DIMS];
  int ndims, rank_axes, multiple_axes, periodic_axes; /* 0: not given */
  int size, ranks_per_node;
  bool reorder;
} layout_options;

enum { KEY_PER_NODE = 0x200, KEY_MULTIPLE, KEY_PERIODIC, KEY_REORDER };

static const struct argp_option options[] = {
    {"lattice", 'l', "AxBxC", 0, "Global sites, fastest axis first: 1 to 8 axes", 0},
    {"job-size", 'n', "N", 0, "Ranks of the job (those of this launch)", 0},
    {"per-node", KEY_PER_NODE, "N", 0, "Ranks on each node (all on one)", 0},
    {"ranks", 'r', "AxBxC", 0, "Ranks along each axis, with 0 for those to choose", 0},
    {"multiple", KEY_MULTIPLE, "K|AxBxC", 0, "Equal local extents, multiples of K; 0: any", 0},
    {"periodic", KEY_PERIODIC, "0|1|AxBxC", 0, "1 for the axes that wrap (1)", 0},
    {"reorder", KEY_REORDER, NULL, 0, "Give each node a compact block of the grid", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  layout_options *o = state->input;
  switch (key) {
  case 'l': o->ndims = cli_shape(state, "--lattice", text, 1, INT64_MAX, o->extent); break;
  case 'n': o->size = (int)cli_integer(state, "--job-size", text, 1, INT_MAX); break;
  case 'r': o->rank_axes = cli_shape(state, "--ranks", text, 0, INT_MAX, o->ranks); break;
  case KEY_PER_NODE:
    o->ranks_per_node = (int)cli_integer(state, "--per-node", text, 1, INT_MAX);
    break;
  case KEY_MULTIPLE:
    o->multiple_axes = cli_shape(state, "--multiple", text, 0, INT_MAX, o->multiple);
    break;
  case KEY_PERIODIC:
    o->periodic_axes = cli_shape(state, "--periodic", text, 0, 1, o->periodic);
    break;
  case KEY_REORDER: o->reorder = true; break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

static void check_axes(const char *option, int given, int ndims, bool one_for_all) {
  if (given && given != ndims && !(one_for_all && given == 1))
    cli_fail("%s has %d axes, but --lattice has %d", option, given, ndims);
}

static lat_grid_desc describe(const layout_options *o) {
  if (!o->ndims) cli_fail("give the lattice, such as --lattice 48x48x48x96");
  check_axes("--ranks", o->rank_axes, o->ndims, false);
  check_axes("--multiple", o->multiple_axes, o->ndims, true);
  check_axes("--periodic", o->periodic_axes, o->ndims, true);
  lat_grid_desc desc = {.ndims = o->ndims, .reorder = o->reorder};
  for (int a = 0; a < o->ndims; a++) {
    desc.extent[a] = o->extent[a];
    desc.ranks[a] = (int)o->ranks[a];
    desc.multiple[a] = (int)o->multiple[o->multiple_axes > 1 ? a : 0];
    desc.periodic[a] = o->periodic[o->periodic_axes > 1 ? a : 0];
  }
  return desc;
}

static void print_shape(const char *label, const int64_t sizes[], int ndims) {
  char text[TEXT_SIZE] = "";
  append_shape(text, sizes, ndims, false);
  cli_print("%-24s%s\n", label, text);
}

static void print_layout(const lat_grid_desc *desc, const lat_layout *layout) {
  int64_t ranks[LAT_MAX_DIMS], node[LAT_MAX_DIMS], least[LAT_MAX_DIMS], most[LAT_MAX_DIMS];
  bool even = true, all_used = true;
  for (int a = 0; a < desc->ndims; a++) {
    ranks[a] = layout->ranks[a];
    node[a] = layout->node_block[a];
    least[a] = desc->extent[a] / ranks[a];
    most[a] = least[a] + (desc->extent[a] % ranks[a] != 0);
    even &= least[a] == most[a];
    all_used &= least[a] > 0;
  }
  print_shape("rank grid", ranks, desc->ndims);
  if (layout->node_block[0]) print_shape("ranks of a node", node, desc->ndims);
  print_shape(even ? "block" : "largest block", most, desc->ndims);
  if (!even) print_shape("smallest block", least, desc->ndims);
  cli_print("%-24s%.0f\n", "face sites of a rank", layout->face_sites);
  cli_print("%-24s%.0f\n", "sites between nodes", layout->off_node_sites);
  if (!all_used) cli_print("Warning: some ranks have no sites.\n");
}

int layout_command(int argc, char **argv) {
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .doc = "Prints the rank grid that latcomm would choose for a job, or why none fits."};
  layout_options o = {.size = world_size(), .periodic = {1}};
  cli_parse(&parser, argc, argv, &o);
  lat_grid_desc desc = describe(&o);
  lat_layout layout;
  cli_check(lat_choose_layout(&desc, o.size, o.ranks_per_node, &layout));
  print_layout(&desc, &layout);
  return EXIT_SUCCESS;
}
