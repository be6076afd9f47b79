/* Large halos on private arrays, which the system may copy between ranks, or refuse to. */
#include "tests/faults/shim.h"
#include "tests/support/harness.h"

#include <stdlib.h>
#include <unistd.h>

enum { NX = 1030, NY = 130, ROW = NX + 1, PLANE = ROW * NY, PAST_THE_FIRST_TRIAL = 15 };

typedef enum { PERMITTED, REFUSED_TO_ONE_RANK, REFUSED_ONCE_PLANNED } permission;

static double value(int rank, int i, int round) { return i % ROW ? 2 * (i + round) + rank : -1; }

/* The ranks take turns to finish alone, unless a refusal that came late may prevent that. */
static void exchange(lat_halo *halo, double *array, int round, bool alone) {
  bool first = world_rank == round % 2;
  for (int i = 0; i < PLANE; i++) array[PLANE + i] = value(world_rank, i, round);
  OK(lat_halo_begin(halo));
  if (!first && alone)
    MPI_Recv(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (!first && !alone) usleep(20000);
  OK(lat_halo_complete(halo));
  for (int i = 0; i < PLANE; i++) {
    double expected = i % ROW ? value(1 - world_rank, i, round) : 0;
    CHECK(array[i] == expected && array[2 * PLANE + i] == expected, "round %d, site %d", round, i);
  }
  if (first && alone) MPI_Send(NULL, 0, MPI_BYTE, 1 - world_rank, 0, MPI_COMM_WORLD);
}

/* Gives the bytes that went by one copy. */
static uint64_t run_with(permission allowed) {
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
  for (int round = 0; round < PAST_THE_FIRST_TRIAL; round++)
    exchange(halo, array, round, allowed != REFUSED_ONCE_PLANNED);
  uint64_t direct = lat_halo_stats(halo, &(int){0})->direct_bytes;
  OK(lat_halo_destroy(&halo));
  OK(lat_field_destroy(&field));
  OK(lat_domain_destroy(&domain));
  OK(lat_grid_destroy(&grid));
  free(array);
  return direct;
}

MPI_TEST_ONCE(reach, private_arrays_go_by_one_copy_just_where_the_system_permits, "2") {
  uint64_t direct = run_with(PERMITTED);
  MPI_Allreduce(MPI_IN_PLACE, &shim.processes_refused, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  cr_assert_eq(direct > 0, shim.processes_refused == 0);
  cr_assert_eq(run_with(REFUSED_TO_ONE_RANK), 0);
  cr_assert_eq(run_with(REFUSED_ONCE_PLANNED), 0);
}
