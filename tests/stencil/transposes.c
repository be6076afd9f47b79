/* Transposes as solvers use them: several arrays in a run, and many plans that share buffers. */
#include "tests/support/harness.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
  lat_grid *grids[3];
  lat_domain *domains[3];
  lat_field *layouts[3];
} pencils;

static pencils open_pencils(int64_t nx, int64_t ny, int64_t nz) {
  pencils p;
  lat_grid_desc desc = {
      .ndims = 3, .ranks = {1, world_size == 4 ? 2 : world_size}, .reorder = true};
  OK(lat_grid_create_pencils(MPI_COMM_WORLD, &desc, p.grids));
  for (int a = 0; a < 3; a++) {
    OK(lat_domain_create(p.grids[a], &(lat_domain_desc){.extent = {nx, ny, nz}}, &p.domains[a]));
    OK(lat_field_create(p.domains[a], &(lat_field_desc){LAT_F64, .layout_only = true},
                        &p.layouts[a]));
  }
  return p;
}

static void close_pencils(pencils *p) {
  for (int a = 0; a < 3; a++) {
    OK(lat_field_destroy(&p->layouts[a]));
    OK(lat_domain_destroy(&p->domains[a]));
    OK(lat_grid_destroy(&p->grids[a]));
  }
}

static size_t bytes_of(const pencils *p, int axis) {
  return (size_t)lat_domain_local_sites(p->domains[axis]) * sizeof(double);
}

static void visit(const pencils *p, int axis, double *array, int stamp, bool checks) {
  const lat_domain *d = p->domains[axis];
  for (int64_t z = 0; z < lat_domain_count(d, 2); z++)
    for (int64_t y = 0; y < lat_domain_count(d, 1); y++) {
      int64_t row = ((stamp * INT64_C(1000) + lat_domain_start(d, 2) + z) * 1000 +
                     lat_domain_start(d, 1) + y) *
                    1000;
      for (int64_t x = lat_domain_start(d, 0), end = x + lat_domain_count(d, 0); x < end;
           x++, array++) {
        if (!checks) *array = (double)(row + x);
        CHECK(*array == (double)(row + x), "rank %d has %.0f, not %ld", world_rank, *array,
              row + x);
      }
    }
}

enum { ARRAYS = 3 };

/* The targets are other arrays, then the sources in another order. */
static void move_arrays(const pencils *p, int axis, bool shared) {
  lat_transfer *transfer = NULL;
  OK(lat_transfer_create(
      &(lat_transfer_desc){p->layouts[axis], p->layouts[axis + 1], .array_count = ARRAYS},
      &transfer));
  size_t each = bytes_of(p, axis) + bytes_of(p, axis + 1);
  void *memory = NULL;
  if (shared)
    OK(lat_alloc(p->grids[axis], each * 2 * ARRAYS, &memory));
  else
    memory = malloc(each * 2 * ARRAYS);
  for (int round = 0; round < 6; round++) {
    void *from[ARRAYS], *to[ARRAYS];
    for (int i = 0; i < ARRAYS; i++) {
      from[i] = (char *)memory + each * (size_t)((i + round) % ARRAYS);
      to[i] = (char *)memory + each * (size_t)(round < 4 ? ARRAYS + i : i);
      visit(p, axis, from[i], round * ARRAYS + i, false);
    }
    OK((round % 2 ? lat_transfer_begin_many : lat_transfer_run_many)(transfer, (const void **)from,
                                                                     to));
    if (round % 2) OK(lat_transfer_complete(transfer));
    for (int i = 0; i < ARRAYS; i++) visit(p, axis + 1, to[i], round * ARRAYS + i, true);
  }
  int count = 0;
  const lat_peer_stats *stats = lat_transfer_stats(transfer, &count);
  cr_assert_eq(count, lat_grid_ranks(p->grids[0], axis + 1));
  cr_assert_eq(stats[0].rounds, 6);
  OK(lat_transfer_destroy(&transfer));
  if (shared)
    OK(lat_free(p->grids[axis], memory));
  else
    free(memory);
}

static void refuse_misuse(const pencils *p) {
  lat_transfer *transfer = NULL;
  lat_transfer_desc desc = {p->layouts[0], p->layouts[1], .array_count = world_rank ? 2 : -1};
  FAILS(lat_transfer_create(&desc, &transfer), LAT_ERR_ARGUMENT, "array_count is -1");
  desc.array_count = world_rank ? 2 : 3;
  FAILS(lat_transfer_create(&desc, &transfer), LAT_ERR_MISMATCH, "array_count");
  desc.array_count = 2;
  OK(lat_transfer_create(&desc, &transfer));
  double a[1], b[1];
  FAILS(lat_transfer_run(transfer), LAT_ERR_ARGUMENT, "_many");
  FAILS(lat_transfer_run_on(transfer, a, b), LAT_ERR_ARGUMENT, "moves 2 arrays");
  FAILS(lat_transfer_run_many(transfer, NULL, (void *[]){a, b}), LAT_ERR_ARGUMENT, "from is NULL");
  FAILS(lat_transfer_run_many(transfer, (const void *[]){a, NULL}, (void *[]){a, b}),
        LAT_ERR_ARGUMENT, "from[1]");
  FAILS(lat_transfer_begin_many(transfer, (const void *[]){a, a}, (void *[]){b, b}),
        LAT_ERR_ARGUMENT, "to[0] and to[1]");
  OK(lat_transfer_destroy(&transfer));
}

MPI_TEST(transposes, one_run_moves_several_arrays, "3 4") {
  for (int large = 0; large < 2; large++) {
    pencils p = large ? open_pencils(91, 67, 70) : open_pencils(7, 5, 6);
    for (int i = 0; i < 4; i++) move_arrays(&p, i % 2, i / 2);
    if (!large) refuse_misuse(&p);
    close_pencils(&p);
  }
}

enum { PLANS = 12 };

/* The job's resident memory, with a page that several ranks map counted once. */
static double resident_bytes(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  FILE *file = fopen("/proc/self/smaps_rollup", "r");
  cr_assert(file);
  double kib = 0;
  for (char line[128]; fgets(line, sizeof line, file);)
    if (!strncmp(line, "Pss:", 4)) kib = strtod(line + 4, NULL);
  fclose(file);
  MPI_Allreduce(MPI_IN_PLACE, &kib, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  return kib * 1024;
}

MPI_TEST(transposes, plans_that_take_turns_share_their_buffers, "4") {
  pencils p = open_pencils(128, 128, 128);
  double *from = malloc(bytes_of(&p, 0)), *to = malloc(bytes_of(&p, 1));
  visit(&p, 0, from, 1, false);
  visit(&p, 1, to, 0, false);
  lat_transfer *plans[PLANS];
  double before = resident_bytes();
  for (int i = 0; i < PLANS; i++) {
    OK(lat_transfer_create(&(lat_transfer_desc){p.layouts[0], .to = p.layouts[1]}, &plans[i]));
    OK(lat_transfer_begin_on(plans[i], from, to));
    OK(lat_transfer_complete(plans[i]));
  }
  double per_rank = (resident_bytes() - before) / world_size / (double)bytes_of(&p, 0);
  cr_assert_leq(per_rank, 2.5, "the plans hold %.1f pencils", per_rank);
  visit(&p, 1, to, 1, true);
  for (int i = 0; i < PLANS; i++) OK(lat_transfer_destroy(&plans[i]));
  free(from);
  free(to);
  close_pencils(&p);
}

/* A rank without sites may give NULL for each array, even if its field has ghosts. */
MPI_TEST(transposes, several_arrays_may_all_be_null_on_an_empty_rank, "2") {
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *layout = NULL;
  lat_transfer *transfer = NULL;
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){1, .periodic = {true}}, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){{2}, .counts = {(int64_t[]){2, 0}}}, &domain));
  OK(lat_field_create(domain, &(lat_field_desc){LAT_F64, .ghost_low = {1}, .layout_only = true},
                      &layout));
  OK(lat_transfer_create(&(lat_transfer_desc){layout, layout, {1}, .array_count = 2}, &transfer));
  double u[] = {0, 1, 2}, v[] = {0, 3, 4};
  void *arrays[] = {world_rank ? NULL : u, world_rank ? NULL : v};
  OK(lat_transfer_run_many(transfer, (const void *const *)arrays, arrays));
  cr_assert(world_rank || (u[1] == 2 && u[2] == 1 && v[1] == 4 && v[2] == 3));
  OK(lat_transfer_destroy(&transfer));
  OK(lat_field_destroy(&layout));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
}

static void shuffle(int order[], int count, uint64_t *seed) {
  for (int i = 0; i < count; i++) {
    int other = (int)random_below(seed, (uint64_t)i + 1);
    order[i] = i;
    order[i] = order[other];
    order[other] = i;
  }
}

/* Each rank begins and completes in an order of its own, while plans come and go. */
MPI_TEST(transposes, plans_in_flight_together_keep_their_messages_apart, "2 4 6") {
  enum { LIVE = 5 };
  pencils p = world_size == 2 ? open_pencils(96, 80, 72) : open_pencils(50, 44, 41);
  uint64_t common = 5, own = 7 + (uint64_t)world_rank;
  lat_transfer *plans[LIVE] = {0};
  double *from[LIVE], *to[LIVE];
  const lat_transfer_desc desc = {p.layouts[0], .to = p.layouts[1]};
  for (int i = 0; i < LIVE; i++) {
    from[i] = malloc(bytes_of(&p, 0));
    to[i] = malloc(bytes_of(&p, 1));
    OK(lat_transfer_create(&desc, &plans[i]));
  }
  for (int round = 0; round < 20; round++) {
    int chosen[LIVE], order[LIVE], count = 1 + (int)random_below(&common, LIVE - 2);
    shuffle(chosen, LIVE, &common);
    for (int k = 0; k <= count; k++) visit(&p, 0, from[chosen[k]], round * LIVE + chosen[k], false);
    shuffle(order, count, &own);
    for (int k = 0; k < count; k++) {
      int i = chosen[order[k]];
      random_stall(&own);
      OK(lat_transfer_begin_on(plans[i], from[i], to[i]));
    }
    OK(lat_transfer_run_on(plans[chosen[count]], from[chosen[count]], to[chosen[count]]));
    OK(lat_transfer_destroy(&plans[chosen[LIVE - 1]]));
    OK(lat_transfer_create(&desc, &plans[chosen[LIVE - 1]]));
    shuffle(order, count, &own);
    for (int k = 0; k < count; k++) OK(lat_transfer_complete(plans[chosen[order[k]]]));
    for (int k = 0; k <= count; k++) visit(&p, 1, to[chosen[k]], round * LIVE + chosen[k], true);
  }
  for (int i = 0; i < LIVE; i++) {
    OK(lat_transfer_destroy(&plans[i]));
    free(from[i]);
    free(to[i]);
  }
  close_pencils(&p);
}
