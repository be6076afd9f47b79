/* Recipes for flow solvers, in a channel that is periodic in x and y and has walls in z. */
#include "recipes.h"

#include <stdlib.h>

enum { X, Y, Z };
static const lat_field_desc cells = {LAT_F64, .ghost_low = {1, 1, 1}, .ghost_high = {1, 1, 1}};

static lat_domain *open_channel(void) {
  lat_grid *grid;
  lat_domain *domain;
  lat_grid_desc ranks = {.ndims = 3, .periodic = {true, true, false}};
  ranks.ranks[X] = 1;
  LAT_CHECK(lat_grid_create(MPI_COMM_WORLD, &ranks, &grid));
  LAT_CHECK(lat_domain_create(grid, &(lat_domain_desc){.extent = {13, 11, 9}}, &domain));
  return domain;
}

static void close_channel(lat_domain *domain) {
  lat_grid *grid = lat_domain_grid(domain);
  LAT_CHECK(lat_domain_destroy(&domain));
  LAT_CHECK(lat_grid_destroy(&grid));
}

static void own_array_with_z_fastest(lat_domain *domain) {
  int64_t n[3];
  for (int axis = X; axis <= Z; axis++) n[axis] = lat_domain_count(domain, axis) + 2;
  double *array = calloc((size_t)(n[X] * n[Y] * n[Z]), sizeof *array); /* array[x][y][z] */
  lat_field_desc desc = cells;
  desc.data = array;
  desc.stride[X] = n[Y] * n[Z], desc.stride[Y] = n[Z], desc.stride[Z] = 1;
  lat_field *p = labelled_field(domain, desc);
  exchange_once(p, LAT_BOX, NULL);

  const int64_t corner[4] = {[X] = -1, [Y] = -1};
  expect(p, corner, 0, label(p, corner, 0));
  expect(p, corner, 0, array[1]); /* array[0][0][1] is that ghost */
  LAT_CHECK(lat_field_destroy(&p));
  free(array);
}

static void walls(lat_domain *domain) {
  lat_field_desc faces = cells;
  faces.staggered[Z] = true;
  lat_field *fields[] = {labelled_field(domain, cells), labelled_field(domain, faces),
                         labelled_field(domain, cells)};
  const lat_edge no_slip = {.rule = LAT_EDGE_ODD_FACE}, lid = {LAT_EDGE_ODD_FACE, .value = 1};
  const lat_edge no_flow = {.rule = LAT_EDGE_ODD_VERTEX}, level = {.rule = LAT_EDGE_EVEN_FACE};
  const lat_part parts[] = {{.edge_low[Z] = no_slip, .edge_high[Z] = lid},     /* u */
                            {.edge_low[Z] = no_flow, .edge_high[Z] = no_flow}, /* w */
                            {.edge_low[Z] = level, .edge_high[Z] = level}};    /* p */
  lat_halo *halo;
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){fields, 3, .parts = parts}, &halo));
  LAT_CHECK(lat_halo_exchange(halo));

  const int64_t below[4] = {[Z] = -1}, first[4] = {0}, second[4] = {[Z] = 1};
  if (lat_domain_start(domain, Z) == 0) {
    expect(fields[0], below, 0, -label(fields[0], first, 0));
    expect(fields[1], below, 0, -label(fields[1], second, 0));
    expect(fields[2], below, 0, label(fields[2], first, 0));
  }
  LAT_CHECK(lat_halo_destroy(&halo));
  for (int i = 0; i < 3; i++) LAT_CHECK(lat_field_destroy(&fields[i]));
}

static void one_side(lat_domain *domain) {
  lat_field *v = labelled_field(domain, cells);
  enum { NO = LAT_NO_DEPTH };
  exchange_once(v, LAT_STAR, &(lat_part){.depth_low = {NO, 1, NO}, .depth_high = {NO, NO, NO}});

  expect(v, (int64_t[4]){[Y] = -1}, 0, label(v, (int64_t[4]){[Y] = -1}, 0));
  expect(v, (int64_t[4]){[X] = -1}, 0, 0);
  LAT_CHECK(lat_field_destroy(&v));
}

static void populations(lat_domain *domain) {
  /* D3Q7: at rest, then +x, -x, +y, -y, +z, -z. */
  static const int moving_up[3][1] = {{1}, {3}, {5}}, moving_down[3][1] = {{2}, {4}, {6}};
  lat_field_desc desc = cells;
  desc.components = 7, desc.planar = true;
  lat_part part = {0};
  for (int axis = X; axis <= Z; axis++) {
    part.components_low[axis] = (lat_components){moving_up[axis], 1};
    part.components_high[axis] = (lat_components){moving_down[axis], 1};
  }
  lat_field *f = labelled_field(domain, desc);
  exchange_once(f, LAT_STAR, &part);

  const int64_t ghost[4] = {[Y] = -1};
  expect(f, ghost, 3, label(f, ghost, 3));
  expect(f, ghost, 4, 0);
  LAT_CHECK(lat_field_destroy(&f));
}

static void deposit(lat_domain *domain) {
  lat_field *density;
  lat_halo *halo;
  LAT_CHECK(lat_field_create(domain, &cells, &density));
  LAT_CHECK(lat_halo_create(&(lat_halo_desc){&density, .field_count = 1}, &halo));
  *site_at(density, (int64_t[4]){[Y] = -1}, 0) += 0.25;
  LAT_CHECK(lat_halo_reverse(halo, LAT_SUM));

  expect(density, (int64_t[4]){[Y] = lat_domain_count(domain, Y) - 1}, 0, 0.25);
  LAT_CHECK(lat_halo_destroy(&halo));
  LAT_CHECK(lat_field_destroy(&density));
}

int main(int argc, char **argv) {
  LAT_CHECK(lat_init(&argc, &argv));
  lat_domain *domain = open_channel();
  own_array_with_z_fastest(domain);
  walls(domain);
  one_side(domain);
  populations(domain);
  deposit(domain);
  close_channel(domain);
  LAT_CHECK(lat_finalize());
}
