/* Each call that a constructor makes fails in turn, on one rank. */
#include "tests/faults/shim.h"
#include "tests/support/workout.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 70000 }; /* enough for rendezvous, pipelines and MPI datatypes */

/* What the constructors build on, and what they make. */
static lat_grid *grid, *new_grid;
static drill base;
static void *memory;
static lat_links *links;
static lat_phase *phase;
static lat_domain *domain;
static lat_field *field;
static lat_halo *halo;
static lat_transfer *transfer;
static lat_window *window;

static lat_status make_grid(void) {
  lat_grid_desc desc = torus(0);
  desc.reorder = true;
  return lat_grid_create(MPI_COMM_WORLD, &desc, &new_grid);
}

static lat_status make_pencils(void) {
  lat_grid *pencils[3];
  lat_status status =
      lat_grid_create_pencils(MPI_COMM_WORLD, &(lat_grid_desc){3, .reorder = true}, pencils);
  new_grid = pencils[2];
  shim.countdown = 0;
  for (int axis = 0; axis < 2; axis++) OK(lat_grid_destroy(&pencils[axis]));
  return status;
}

static lat_status adopt_grid(void) { return lat_grid_adopt(lat_grid_comm(grid), NULL, &new_grid); }
static lat_status dup_grid(void) { return lat_grid_dup(grid, &new_grid); }
static lat_status sub_grid(void) { return lat_grid_sub(grid, (bool[]){false, true}, &new_grid); }
static lat_status split_grid(void) { return lat_grid_split(grid, (int[]){1, 0}, &new_grid, NULL); }

/* More than the arena has to spare, so that it must grow. */
static lat_status make_memory(void) { return lat_alloc(grid, (size_t)16 << 20, &memory); }
static lat_status make_phase(void) { return lat_phase_create(grid, &(lat_phase_desc){0}, &phase); }

static lat_status make_links(void) {
  lat_link ends[] = {{(world_rank + 1) % world_size, 64, 64, 0, 1},
                     {(world_rank + world_size - 1) % world_size, 64, 64, 1, 0},
                     {world_rank, 8, 8, 2, 2}};
  return lat_links_create(grid, &(lat_links_desc){.links = ends, .link_count = 3}, &links);
}

static lat_status make_domain(void) {
  return lat_domain_create(grid, &(lat_domain_desc){.extent = {8, 8}}, &domain);
}

static lat_status make_field(void) {
  return lat_field_create(base.domain, &(lat_field_desc){.type = LAT_F64}, &field);
}

static lat_status make_halo(void) {
  return lat_halo_create(&(lat_halo_desc){.fields = base.fields, .field_count = 2}, &halo);
}

static lat_status make_transfer(void) {
  lat_transfer_desc desc = {.from = base.fields[0], .to = base.fields[1], .shift = {0, 1}};
  return lat_transfer_create(&desc, &transfer);
}

/* For what comes before the call that is under test. */
static void spare(lat_status (*make)(void)) {
  long countdown = shim.countdown;
  shim.countdown = 0;
  OK(make());
  shim.countdown = countdown;
}

static lat_status shear_halo(void) {
  spare(make_halo);
  lat_status status = lat_halo_shear(halo, 1, 0, 1);
  if (status == LAT_OK) return LAT_OK;
  OK(lat_halo_exchange(halo));
  OK(lat_halo_destroy(&halo));
  return status;
}

/* Takes the path of fields on subsets of the ranks. */
static lat_status make_transfer_on_another_grid(void) {
  spare(dup_grid);
  lat_transfer_desc desc = {.from = base.fields[0], .to = base.fields[1], .grid = new_grid};
  lat_status status = lat_transfer_create(&desc, &transfer);
  if (status != LAT_OK) OK(lat_grid_destroy(&new_grid));
  return status;
}

static lat_status make_window(void) {
  return lat_window_create(grid, &(lat_window_desc){LAT_I64, .shared = true, .count = 9}, &window);
}

static bool made_something(void) {
  return new_grid || memory || links || phase || domain || field || halo || transfer || window;
}

static void destroy_what_was_made(void) {
  if (transfer) OK(lat_transfer_run(transfer));
  OK(lat_transfer_destroy(&transfer));
  if (new_grid) check_collectives(new_grid, 2, 1);
  OK(lat_grid_destroy(&new_grid));
  OK(lat_free(grid, memory));
  memory = NULL;
  OK(lat_links_destroy(&links));
  OK(lat_phase_destroy(&phase));
  OK(lat_window_destroy(&window));
  OK(lat_domain_destroy(&domain));
  OK(lat_field_destroy(&field));
  if (halo) OK(lat_halo_exchange(halo));
  OK(lat_halo_destroy(&halo));
}

/* False once the constructor makes fewer calls than that. It may also succeed, by falling back. */
static bool fail_call(const char *name, lat_status (*make)(void), int victim, long call,
                      int *refusals) {
  holdings before = shim.held;
  shim.failed = NULL;
  shim.countdown = world_rank == victim ? call : 0;
  lat_status status = make();
  shim.countdown = 0;

  int most[4] = {(int)status, -(int)status, shim.failed != NULL,
                 shim.failed && strcmp(shim.failed, "MPI_Win_create") == 0};
  MPI_Allreduce(MPI_IN_PLACE, most, 4, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  char context[128];
  snprintf(context, sizeof context, "rank %d: %s, with call %ld (%s) failing on rank %d",
           world_rank, name, call, shim.failed ? shim.failed : "unknown here", victim);
  CHECK(most[0] == -most[1], "%s: the statuses differ", context);
  CHECK(made_something() == (status == LAT_OK), "%s: the handle belies the status", context);
  CHECK(status == LAT_OK || (most[2] && blames_a_planted_failure()), "%s: %s", context,
        lat_last_error());
  *refusals += status != LAT_OK;

  destroy_what_was_made();
  /* The library cannot free a window whose handle one rank never got. */
  if (most[3]) MPI_Win_free(&shim.newest_window);
  CHECK(memcmp(&before, &shim.held, sizeof before) == 0, "%s: something leaked", context);
  check_collectives(grid, 2, (uint64_t)call);
  return most[2];
}

static void fail_every_call(const char *name, lat_status (*make)(void)) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  grid = torus_grid(0);
  base = open_drill(grid, DRILL_TRANSFER, WORDS, true, 0);
  int refusals = 0;
  /* The first rank leads its node and holds the windows; the last does neither. */
  for (int victim = 0; victim < world_size; victim += world_size - 1)
    for (long call = 1; fail_call(name, make, victim, call, &refusals);) call++;
  cr_assert_gt(refusals, 0, "%s never failed", name);
  run_drill(&base, 2);
  work_out(grid, 2);
  close_drill(&base);
  OK(lat_grid_destroy(&grid));
  cr_assert_arr_eq(&shim.held, &(holdings){0}, sizeof shim.held);
}

#define FAIL_EVERY_CALL(make) fail_every_call(#make, make)

MPI_TEST(injected, grids_fail_together_and_leak_nothing, "4") { FAIL_EVERY_CALL(make_grid); }

MPI_TEST(injected, derived_grids_fail_together_and_leak_nothing, "2") {
  FAIL_EVERY_CALL(adopt_grid);
  FAIL_EVERY_CALL(dup_grid);
  FAIL_EVERY_CALL(split_grid);
  FAIL_EVERY_CALL(make_pencils);
}

MPI_TEST_ONCE(injected, one_failed_sub_grid_undoes_the_others, "4") { FAIL_EVERY_CALL(sub_grid); }

MPI_TEST(injected, objects_fail_together_and_leak_nothing, "3") {
  FAIL_EVERY_CALL(make_memory);
  FAIL_EVERY_CALL(make_links);
  FAIL_EVERY_CALL(make_phase);
  FAIL_EVERY_CALL(make_domain);
  FAIL_EVERY_CALL(make_field);
  FAIL_EVERY_CALL(make_halo);
  FAIL_EVERY_CALL(make_transfer);
}

MPI_TEST(injected, shears_and_subsets_fail_together_and_leak_nothing, "2") {
  FAIL_EVERY_CALL(shear_halo);
  FAIL_EVERY_CALL(make_transfer_on_another_grid);
}

MPI_TEST_ONCE(injected, the_checking_mode_fails_together_too, "2") {
  setenv("LATCOMM_CHECK", "on", true);
  FAIL_EVERY_CALL(make_grid);
  FAIL_EVERY_CALL(make_links);
  FAIL_EVERY_CALL(make_transfer);
}

static void fail_windows(void) { FAIL_EVERY_CALL(make_window); }

Test(injected, windows_fail_together, .description = "3") {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  setenv("OMPI_MCA_osc", "sm,pt2pt", true);
#endif
  run_under_mpi(fail_windows, true);
}
