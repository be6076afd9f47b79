/* latbench survey: every part of the library, with the worst rows listed. */
#include "commands.h"
#include "groups.h"

#include <stdlib.h>

static const struct {
  const char *name;
  void (*rows)(bench *run);
  const char *summary;
} groups[] = {
    {"halo", random_halo_rows, "Random halos of the library's fields"},
    {"halo-malloc", random_malloc_halo_rows, "The same on malloc'ed arrays"},
    {"halo-split", random_split_halo_rows, "The same on malloc'ed arrays, by begin and complete"},
    {"halo-wrap", random_wrapped_halo_rows, "The library's fields, every axis periodic"},
    {"features", feature_rows, "Each feature of halo plans"},
    {"transfers", transfer_rows, "Shifts, transposes, gathers and scatters"},
    {"transposes", transpose_rows, "Pencil transposes, beside MPI_Alltoallv and MPI_Alltoallw"},
    {"edges", edge_rows, "Gradients, poles, folds, shear and other boundary rules"},
    {"regions", region_rows, "Transfers on bare arrays: regions, precision, and idle ranks"},
    {"links", link_rows, "Links written and read in place"},
    {"exchange", exchange_rows, "Send-to-recv-from on malloc'ed memory"},
    {"exchange-alloc", shared_exchange_rows, "The same on lat_alloc's memory"},
    {"channels", channel_rows, "Persistent channels: kept or declared anew, contiguous or strided"},
    {"collectives", collective_rows, "Sums, broadcasts and all-to-alls"},
    {"latency", latency_rows, "A barrier, and the sum of one double"},
    {"other-sums", other_sum_rows, "Non-blocking sums, and sums along an axis"},
    {"operators", operator_rows, "Max, product, xor and logical and"},
    {"user-reductions", user_reduction_rows, "By a function, of long doubles, and with places"},
    {"scans", scan_rows, "Inclusive and exclusive scans"},
    {"gathers", gather_rows, "Gather, gatherv, allgather and allgatherv"},
    {"exact", exact_rows, "Exact sums, beside sums that round"},
    {"messages", typed_message_rows, "Typed messages: blocking, non-blocking and probed"},
    {"requests", request_rows, "Tests and waits over many messages"},
    {"phases", phase_rows, "The sparse phased exchange"},
    {"windows", window_rows, "Put, get, accumulate and fetch-and-op"},
    {"files", file_rows, "Saving and loading fields, under TMPDIR"},
    {"kernel", kernel_rows, "A stencil on fields and on malloc'ed arrays"},
    {"setup", setup_rows, "Making grids, sub-grids and plans"},
    /* The last NAMED_ONLY groups need a GPU, threads or a link with latency, and take long. */
    {"devices", device_rows, "Halos on OpenMP's device, beside a kernel for each face"},
    {"three-arrays", several_array_rows, "Three arrays in one transpose, beside three of ours"},
    {"threads", thread_rows, "4-D halos with OMP_NUM_THREADS threads, beside one"},
    {"halo-faces", face_rows, "Two faces of 8 to 256 KiB each way"},
    {"faces-pieces", face_piece_rows, "The same, beside pieces sent by hand"},
    {"halo-overlap", overlap_rows, "Those faces, with --work between begin and complete"},
    {"overlap-pieces", overlap_piece_rows, "The same, beside pieces sent by hand"},
    {"halo-fresh", fresh_rows, "Those faces, in the first 20 rounds of a new grid and plan"},
    {"fresh-pieces", fresh_piece_rows, "The same, beside pieces sent by hand"},
};

enum { GROUP_COUNT = COUNT_OF(groups), NAMED_ONLY = 9 };
enum { MOST_SHAPES = 1000, MOST_WORST = 10000, MOST_WORK = 1000000 };

static bool runs_by_default(int group) { return group < GROUP_COUNT - NAMED_ONLY; }

typedef struct {
  bench run;
  bool chosen[GROUP_COUNT], any_chosen;
  int worst;
} survey_options;

enum { KEY_SEED = 0x200, KEY_SHAPES, KEY_WORK, KEY_WORST, KEY_LIST };

static const struct argp_option options[] = {
    {"group", 'g', "NAME", 0,
     "Run this group; repeat it for several (all that --list does not mark)", 0},
    {"list", KEY_LIST, NULL, 0, "List the groups, and exit", 0},
    {"seed", KEY_SEED, "N", 0, "Of the random halo shapes (1)", 0},
    {"shapes", KEY_SHAPES, "N", 0, "Random shapes in each halo group (24)", 0},
    {"work", KEY_WORK, "MICROSECONDS", 0, "Of work in halo-overlap and overlap-pieces (3000)", 0},
    {"worst", KEY_WORST, "N", 0, "List this many of the worst rows (12)", 0},
    {0}};

static int group_named(struct argp_state *state, const char *text) {
  const char *names[GROUP_COUNT + 1] = {0};
  for (int g = 0; g < GROUP_COUNT; g++) names[g] = groups[g].name;
  return cli_choice(state, "--group", text, names);
}

static error_t parse_option(int key, char *text, struct argp_state *state) {
  survey_options *o = state->input;
  switch (key) {
  case ARGP_KEY_INIT: state->child_inputs[0] = &o->run; break;
  case 'g': o->any_chosen = o->chosen[group_named(state, text)] = true; break;
  case KEY_SEED: o->run.seed = (uint64_t)cli_integer(state, "--seed", text, 0, INT64_MAX); break;
  case KEY_SHAPES:
    o->run.shape_count = (int)cli_integer(state, "--shapes", text, 1, MOST_SHAPES);
    break;
  case KEY_WORK:
    o->run.work_seconds = 1e-6 * (double)cli_integer(state, "--work", text, 1, MOST_WORK);
    break;
  case KEY_WORST: o->worst = (int)cli_integer(state, "--worst", text, 0, MOST_WORST); break;
  case KEY_LIST:
    for (int g = 0; g < GROUP_COUNT; g++)
      cli_print("%-16s%s%s\n", groups[g].name, groups[g].summary,
                runs_by_default(g) ? "" : " (only if named)");
    exit(EXIT_SUCCESS);
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

int survey_command(int argc, char **argv) {
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .doc = "Verifies every part of latcomm, times it beside the best of plain MPI, and lists "
             "the worst rows.",
      .children = bench_options};
  survey_options o = {.run = {.seed = 1, .shape_count = 24, .work_seconds = 3e-3}, .worst = 12};
  cli_parse(&parser, argc, argv, &o);
  bench_open(&o.run);
  for (int g = 0; g < GROUP_COUNT; g++) {
    if (o.any_chosen ? !o.chosen[g] : !runs_by_default(g)) continue;
    o.run.group = groups[g].name;
    groups[g].rows(&o.run);
  }
  bench_close(&o.run, o.worst);
  return EXIT_SUCCESS;
}
