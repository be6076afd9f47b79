/* The solver's communication on latcomm. */
#include "latflow/poisson.h"

#include <stdlib.h>

typedef struct {
  lat_grid *grid;
  lat_halo *halos[HALO_COUNT];
  lat_transfer *transposes[3][DIRECTION_COUNT];
} latcomm_plans;

static void create_halos(const flow_state *flow, lat_halo *halos[HALO_COUNT]) {
  int dims = flow->dims;
  lat_field *velocity[3];
  lat_part walls[3] = {0}, faces[3] = {0}, pressure = {0};
  for (int c = 0; c < dims; c++) {
    velocity[c] = flow->velocity[c].field;
    pressure.depth_high[c] = LAT_NO_DEPTH;
    for (int axis = 0; axis < dims; axis++) {
      /* With no ghosts, what is left to exchange is a staggered field's shared points. */
      faces[c].depth_low[axis] = faces[c].depth_high[axis] = LAT_NO_DEPTH;
      if (!flow->desc.problem->walls || axis == c) continue;
      walls[c].edge_low[axis] =
          (lat_edge){LAT_EDGE_ODD_FACE, .value = wall_speed(flow, c, axis, false)};
      walls[c].edge_high[axis] =
          (lat_edge){LAT_EDGE_ODD_FACE, .value = wall_speed(flow, c, axis, true)};
    }
  }
  const lat_halo_desc descs[HALO_COUNT] = {
      [VELOCITY_GHOSTS] = {velocity, dims, LAT_BOX, .parts = walls},
      [HIGH_FACES] = {velocity, dims, LAT_STAR, .parts = faces},
      [LOW_PRESSURE_GHOSTS] = {&flow->pressure.field, 1, LAT_STAR, .parts = &pressure}};
  for (int halo = 0; halo < HALO_COUNT; halo++)
    cli_check(lat_halo_create(&descs[halo], &halos[halo]));
}

static void *create(const flow_state *flow) {
  latcomm_plans *plans = allocate(1, sizeof *plans);
  plans->grid = flow->grid;
  create_halos(flow, plans->halos);
  for (int axis = 1; axis < flow->dims; axis++) {
    if (!needs_transpose(flow, axis)) continue;
    lat_field *before = flow->poisson->pencils[axis - 1].field;
    lat_field *after = flow->poisson->pencils[axis].field;
    lat_transfer **pair = plans->transposes[axis];
    cli_check(lat_transfer_create(&(lat_transfer_desc){before, .to = after}, &pair[FORWARD]));
    cli_check(lat_transfer_create(&(lat_transfer_desc){after, .to = before}, &pair[BACKWARD]));
  }
  return plans;
}

static void destroy(void *context) {
  latcomm_plans *plans = context;
  for (int halo = 0; halo < HALO_COUNT; halo++) cli_check(lat_halo_destroy(&plans->halos[halo]));
  for (int axis = 1; axis < 3; axis++)
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
      cli_check(lat_transfer_destroy(&plans->transposes[axis][direction]));
  free(plans);
}

static void exchange(void *context, halo_kind halo) {
  LAT_CHECK(lat_halo_exchange(((latcomm_plans *)context)->halos[halo]));
}

static void transpose(void *context, int axis, fft_direction direction) {
  LAT_CHECK(lat_transfer_run(((latcomm_plans *)context)->transposes[axis][direction]));
}

static double sum(void *context, double term) {
  LAT_CHECK(lat_sum_one(((latcomm_plans *)context)->grid, &term));
  return term;
}

const comm_method comm_latcomm = {"latcomm", true, create, destroy, exchange, transpose, sum};
