/* latbench scale: one point of a scaling sweep, with the cost of setting it up. */
#include "commands.h"
#include "core/footprint.h"
#include "stencil/halo_case.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
  halo_case shape;
  int64_t size[LAT_MAX_DIMS];
  int rank_axes;
  bool reorder;
  timing_length length;
} scale_options;

enum { KEY_SIZE = 0x200, KEY_SHAPE, KEY_REORDER, KEY_ITERATIONS };

static const struct argp_option options[] = {
    {"size", KEY_SIZE, "AxBxC", 0, "The whole periodic lattice, of 1 to 8 axes (64x64x64)", 0},
    {"components", 'c', "N", 0, "Doubles at each site (1)", 0},
    {"ranks", 'r', "AxBxC", 0, "The rank grid (chosen)", 0},
    {"shape", KEY_SHAPE, "box|star", 0, "With edges and corners, or faces only (box)", 0},
    {"reorder", KEY_REORDER, NULL, 0, "Give each node a compact block of ranks", 0},
    {"iterations", KEY_ITERATIONS, "N", 0, "Time just N exchanges, not rounds for a second", 0},
    {0}};

static error_t parse_option(int key, char *text, struct argp_state *state) {
  static const char *const shapes[] = {"box", "star", NULL};
  scale_options *o = state->input;
  switch (key) {
  case KEY_SIZE: o->shape.ndims = cli_shape(state, "--size", text, 1, INT_MAX, o->size); break;
  case 'r': o->rank_axes = cli_shape(state, "--ranks", text, 1, INT_MAX, o->shape.ranks); break;
  case 'c':
    o->shape.components = (int)cli_integer(state, "--components", text, 1, MOST_COMPONENTS);
    break;
  case KEY_SHAPE: o->shape.star = cli_choice(state, "--shape", text, shapes) == 1; break;
  case KEY_REORDER: o->reorder = true; break;
  case KEY_ITERATIONS:
    o->length.iterations = cli_integer(state, "--iterations", text, 1, INT_MAX);
    break;
  default: return ARGP_ERR_UNKNOWN;
  }
  return 0;
}

typedef struct {
  double seconds, bytes;
} cost;

/* From here to add_cost. */
static cost start_cost(void) {
  double bytes = heap_bytes() + shared_bytes();
  MPI_Barrier(MPI_COMM_WORLD);
  return (cost){MPI_Wtime(), bytes};
}

static void add_cost(cost *total, cost start) {
  total->seconds += MPI_Wtime() - start.seconds;
  total->bytes += heap_bytes() + shared_bytes() - start.bytes;
}

typedef struct {
  cost grid, plan, plain_grid;
  uint64_t mpi_bytes; /* that the library hands to MPI in one exchange, over all ranks */
} survey;

/* Also fills in the ranks and the largest block of the case. */
static lat_domain *set_up_domain(workload *work, scale_options *o, survey *found) {
  halo_case *shape = &o->shape;
  lat_grid_desc desc = halo_grid_desc(shape);
  lat_domain_desc sites = {0};
  desc.reorder = o->reorder;
  for (int a = 0; a < shape->ndims; a++) desc.extent[a] = sites.extent[a] = o->size[a];
  cost start = start_cost();
  lat_grid *grid = workload_grid(work, &desc);
  lat_domain *domain = make_domain(work, grid, &sites);
  add_cost(&found->grid, start);

  for (int a = 0; a < shape->ndims; a++) {
    shape->ranks[a] = lat_grid_ranks(grid, a);
    shape->block[a] = (o->size[a] + shape->ranks[a] - 1) / shape->ranks[a];
    if (shape->ranks[a] > o->size[a])
      cli_fail("--size has %" PRId64 " sites along axis %d, too few for its %" PRId64 " ranks",
               o->size[a], a, shape->ranks[a]);
  }
  halo_check_memory(shape, least_memory_share(grid), "--size and --components");
  return domain;
}

/* The least that a code on plain MPI sets up: its neighbours, and its node. */
static void try_plain_grid(const halo_case *shape, survey *found) {
  int ranks[LAT_MAX_DIMS], periodic[LAT_MAX_DIMS];
  for (int a = 0; a < shape->ndims; a++) {
    ranks[a] = (int)shape->ranks[a];
    periodic[a] = true;
  }
  MPI_Comm cart = MPI_COMM_NULL, node = MPI_COMM_NULL;
  cost start = start_cost();
  MPI_Cart_create(MPI_COMM_WORLD, shape->ndims, ranks, periodic, false, &cart);
  MPI_Comm_split_type(cart, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  add_cost(&found->plain_grid, start);
  MPI_Comm_free(&node);
  MPI_Comm_free(&cart);
}

static void try_plan(lat_domain *domain, const halo_case *shape, survey *found) {
  lat_grid *grid = lat_domain_grid(domain);
  lat_field_desc desc = halo_field_desc(shape);
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  cli_check(lat_field_create(domain, &desc, &field));
  lat_halo_desc plan = {
      .fields = &field, .field_count = 1, .shape = shape->star ? LAT_STAR : LAT_BOX};
  cost start = start_cost();
  cli_check(lat_halo_create(&plan, &halo));
  add_cost(&found->plan, start);

  uint64_t before = lat_grid_traffic(grid).mpi_bytes;
  LAT_CHECK(lat_halo_exchange(halo));
  found->mpi_bytes = lat_grid_traffic(grid).mpi_bytes - before;
  cli_check(lat_sum_one(grid, &found->mpi_bytes));
  cli_check(lat_halo_destroy(&halo));
  cli_check(lat_field_destroy(&field));
}

static void print_point(lat_grid *grid, const halo_case *shape, const timing *times,
                        const survey *found) {
  double most[] = {found->grid.seconds, found->plan.seconds, found->grid.bytes + found->plan.bytes,
                   found->plain_grid.seconds};
  cli_check(lat_allreduce(grid, most, COUNT_OF(most), LAT_F64, LAT_MAX));
  char ranks[TEXT_SIZE] = "";
  append_shape(ranks, shape->ranks, shape->ndims, false);
  cli_print("comm,grid,seconds,grid_setup_seconds,plan_setup_seconds,bytes_per_rank,mpi_bytes\n");
  cli_print("latcomm,%s,%.6g,%.6g,%.6g,%.0f,%" PRIu64 "\n", ranks,
            times->methods[times->library].net, most[0], most[1], most[2], found->mpi_bytes);
  cli_print("mpi,%s,%.6g,%.6g,,,\n", ranks, times->methods[times->best_peer].net, most[3]);
}

int scale_command(int argc, char **argv) {
  static const struct argp parser = {
      .options = options,
      .parser = parse_option,
      .doc = "Verifies and times the halo of one lattice by latcomm and by persistent hand-packed "
             "MPI, and prints CSV. scripts/scale runs it for each rank count."};
  scale_options o = {.shape = halo_cube(3, 0, 1, 1), .size = {64, 64, 64}, .length.seconds = 1};
  cli_parse(&parser, argc, argv, &o);
  if (o.rank_axes && o.rank_axes != o.shape.ndims)
    cli_fail("--ranks has %d axes, but --size has %d", o.rank_axes, o.shape.ndims);
  for (int a = o.rank_axes; a < LAT_MAX_DIMS; a++) o.shape.ranks[a] = 0;
  halo_wrap_all(&o.shape);

  workload work = {.name = "the halo"};
  survey found = {0};
  lat_domain *domain = set_up_domain(&work, &o, &found);
  try_plain_grid(&o.shape, &found);
  try_plan(domain, &o.shape, &found);
  halo_add_methods(&work, domain, &o.shape,
                   &(exchange_style){.name = "persistent", .persistent = true});
  timing times = time_workload(&work, &(machine){0}, o.length);
  print_point(lat_domain_grid(domain), &o.shape, &times, &found);
  workload_release(&work);
  return EXIT_SUCCESS;
}
