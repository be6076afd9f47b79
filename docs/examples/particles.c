/* Particles fly through a periodic square that is shared out among the ranks. After each step, a
 * phase hands those that have left to their new owners, which do not know whom to expect. */
#include <latcomm.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PARTICLES = 10000, STEPS = 20 };

typedef struct {
  int64_t id;
  double position[2], velocity[2];
} particle;

static particle mine[PARTICLES];
static size_t held;

static int owner_of(const lat_grid *grid, const particle *p) {
  int coords[2], rank = 0;
  for (int axis = 0; axis < 2; axis++)
    coords[axis] = (int)floor(p->position[axis] * lat_grid_ranks(grid, axis));
  LAT_CHECK(lat_grid_rank_at(grid, coords, &rank)); /* wraps round the square */
  return rank;
}

static void migrate(const lat_grid *grid, lat_phase *phase) {
  LAT_CHECK(lat_phase_begin(phase));
  size_t staying = 0;
  for (size_t i = 0; i < held; i++) {
    int owner = owner_of(grid, &mine[i]);
    if (owner == lat_grid_rank(grid))
      mine[staying++] = mine[i];
    else
      LAT_CHECK(lat_phase_pack(phase, owner, &mine[i], sizeof(particle)));
  }
  held = staying;
  LAT_CHECK(lat_phase_send(phase));

  for (bool received = true; received;) {
    LAT_CHECK(lat_phase_receive(phase, &received));
    while (lat_phase_remaining(phase))
      LAT_CHECK(lat_phase_unpack(phase, &mine[held++], sizeof(particle)));
  }
}

/* Whether every particle is with its owner, and none was lost or doubled. */
static bool report(lat_grid *grid) {
  int64_t totals[3] = {(int64_t)held, 0, 0};
  for (size_t i = 0; i < held; i++) {
    totals[1] += mine[i].id;
    totals[2] += owner_of(grid, &mine[i]) != lat_grid_rank(grid);
  }
  LAT_CHECK(lat_global_sum(grid, totals, 3, LAT_I64));
  if (lat_grid_is_boss(grid))
    printf("%lld particles, %lld astray\n", (long long)totals[0], (long long)totals[2]);
  return totals[0] == PARTICLES && totals[1] == PARTICLES * (PARTICLES - 1) / 2 && !totals[2];
}

int main(int argc, char **argv) {
  lat_grid *grid = NULL;
  lat_phase *phase = NULL;
  LAT_CHECK(lat_init(&argc, &argv));
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &(lat_grid_desc){.ndims = 2, .periodic = {true, true}},
                            &grid));
  LAT_CHECK(lat_phase_create(grid, &(lat_phase_desc){0}, &phase));

  for (int id = 0; lat_grid_is_boss(grid) && id < PARTICLES; id++)
    mine[held++] = (particle){.id = id, .velocity = {0.1 * cos(id), 0.1 * sin(id)}};
  for (int step = 0; step < STEPS; step++) {
    for (size_t i = 0; i < held; i++)
      for (int axis = 0; axis < 2; axis++) mine[i].position[axis] += mine[i].velocity[axis];
    migrate(grid, phase);
  }
  bool right = report(grid);

  LAT_CHECK(lat_phase_destroy(&phase));
  LAT_CHECK(lat_grid_destroy(&grid));
  LAT_CHECK(lat_finalize());
  return right ? EXIT_SUCCESS : EXIT_FAILURE;
}
