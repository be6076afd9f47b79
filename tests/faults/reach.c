/* Large halos on private arrays, which a rank must fetch itself if their owner is away. */
#include "tests/faults/shim.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <unistd.h>

enum { NX = 1030, NY = 130, ROW = NX + 1, PLANE = ROW * NY, PAST_THE_FIRST_TRIAL = 15 };

typedef enum { PERMITTED, REFUSED_TO_ONE_RANK, REFUSED_ONCE_PLANNED } permission;

static double value(int rank, int i, int round) { return i % ROW ? 2 * (i + round) + rank : -1; }

/* How the ranks meet. They take turns to be the first. */
typedef enum { ONE_BLOCKS_IN_MPI, ONE_IS_LATE, TOGETHER, BY_ANY_CALLS } meeting;

static void exchange(lat_halo *halo, double *array, int round, meeting how) {
  bool first = world_rank == round % 2, alone = how == ONE_BLOCKS_IN_MPI;
  for (int i = 0; i < PLANE; i++) array[PLANE + i] = value(world_rank, i, round);
  bool blocks = how == BY_ANY_CALLS && first && round % 4 < 2;
  if (how == TOGETHER) MPI_Barrier(MPI_COMM_WORLD);
  OK(blocks ? lat_halo_exchange(halo) : lat_halo_begin(halo));
  if (!first && alone)
    MPI_Recv(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (!first && how == ONE_IS_LATE) usleep(20000);
  for (bool done = how != BY_ANY_CALLS || !first || blocks; !done;) OK(lat_halo_test(halo, &done));
  if (!blocks) OK(lat_halo_complete(halo));
  for (int i = 0; i < PLANE; i++) {
    double expected = i % ROW ? value(1 - world_rank, i, round) : 0;
    CHECK(array[i] == expected && array[2 * PLANE + i] == expected, "round %d, site %d", round, i);
  }
  if (first && alone) MPI_Send(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD);
}

/* Gives the bytes that went by one copy. */
static uint64_t run_with(permission allowed, meeting how) {
  lat_grid *grid = NULL;
  lat_domain *domain = NULL;
  lat_field *field = NULL;
  lat_halo *halo = NULL;
  double *array = calloc((size_t)3 * PLANE, sizeof(double));
  lat_field_desc desc = {LAT_F64, .ghost_low = {1, 0, 1}, .ghost_high = {0, 0, 1}, .data = array};
  OK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){3, {1, 1, 2}, .periodic[2] = true}, &grid));
  OK(lat_domain_create(grid, &(lat_domain_desc){.extent = {NX, NY, 2}}, &domain));
  OK(lat_field_create(domain, &desc, &field));
  shim.bars_processes = allowed == REFUSED_TO_ONE_RANK && world_rank == 0;
  OK(lat_halo_create(&(lat_halo_desc){.fields = &field, .field_count = 1}, &halo));
  shim.bars_processes |= allowed == REFUSED_ONCE_PLANNED;
  for (int round = 0; round < PAST_THE_FIRST_TRIAL; round++) exchange(halo, array, round, how);
  uint64_t direct = lat_halo_stats(halo, &(int){0})->direct_bytes;
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
  free(array);
  return direct;
}

MPI_TEST_ONCE(reach, either_end_finishes_alone_whether_or_not_it_may_fetch, "2") {
  uint64_t direct = run_with(PERMITTED, ONE_BLOCKS_IN_MPI);
  MPI_Allreduce(MPI_IN_PLACE, &shim.processes_refused, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  cr_assert_eq(direct > 0, shim.processes_refused == 0);
  cr_assert_eq(run_with(REFUSED_TO_ONE_RANK, ONE_BLOCKS_IN_MPI), 0);
  cr_assert_eq(run_with(REFUSED_ONCE_PLANNED, ONE_IS_LATE), 0);
}

MPI_TEST_ONCE(reach, a_deferred_message_meets_every_kind_of_call, "2") {
  run_with(PERMITTED, TOGETHER);
  run_with(PERMITTED, BY_ANY_CALLS);
}
